"""Ascend C: the RegTensor calls, and what kernels need around them."""
