"""The tiles of a convolution, which only C++ has."""
