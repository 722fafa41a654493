"""The C++ language's own ops, and the types of its libraries that are operands."""
