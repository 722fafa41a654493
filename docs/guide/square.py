"""The Triton kernel that square.log stands for."""

import triton
import triton.language as tl


@triton.jit
def square(source, out):
    offsets = tl.program_id(0) * 32 + tl.arange(0, 32)
    x = tl.load(source + offsets)
    y = x * x
    tl.store(out + offsets, y + x)
