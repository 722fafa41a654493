"""The reader of Ascend C and of PTO's C++ intrinsics.

Device code has no recursion and no heap, so every call is inlined and every object is taken apart into frame
slots. What is left is one function of the same ops that the other languages use. The libraries themselves are
C++ too, in `include`: a function that is only declared there becomes the instruction of its name.
"""
