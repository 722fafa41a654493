"""SoftMax along the rows of a matrix, and its simple, logarithmic, flash and gradient forms."""
