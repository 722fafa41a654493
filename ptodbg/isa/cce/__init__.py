"""The intrinsics of the vendor's C++ compiler (CCE), which kernels mix in with library calls."""
