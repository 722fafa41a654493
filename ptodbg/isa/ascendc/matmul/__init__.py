"""The high-level Matmul class.

config, tiling   what a kernel says of its matrices and of how they are cut up
objects, setters an object, and the settings that it keeps between calls
operands         where A, B and their scales lie
results          blocks of the product, and where they go
serving          the pipes, and what a vector core and the cube core wait for
iteration, batches, callbacks   the calls that compute
interface        the class itself, and REGIST_MATMUL_OBJ
    utilities        small things that its headers declare, and kernels use
"""
