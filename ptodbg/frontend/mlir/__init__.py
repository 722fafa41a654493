"""The reader of MLIR: PTO and HIVM as compilers print them, and the ISA manual's forms."""
