"""MLIR's own dialects: arithmetic, control flow, functions, and views of memory."""
