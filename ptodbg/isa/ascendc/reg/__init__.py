"""The calls of `AscendC::Reg`, on the vector registers of a5."""
