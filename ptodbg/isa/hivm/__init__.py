"""HIVM, the dialect that the BiSheng compiler lowers Triton kernels through."""
