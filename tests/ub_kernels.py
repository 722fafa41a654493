"""Shorthand for tests of the micro-instructions that touch memory."""

import numpy as np

B8, B16, B32 = (f"!pto.mask<b{bits}>" for bits in (8, 16, 32))
ALIGN = "!pto.align"
BYTES = (np.arange(1024) * 7 % 251).astype("u1")


def ptr(element, space="ub"):
    return f"!pto.ptr<{element}, {space}>"


def vreg(element):
    return f"!pto.vreg<{2048 // int(element.lstrip('bfisu'))}x{element}>"


def kernel(body, **types):
    """A function whose parameters have these names and types."""
    parameters = ", ".join(f"%{name}: {type}" for name, type in types.items())
    return f"func.func @kernel({parameters}) {{\n{body}\nreturn\n}}"


def defined(value):
    """Its elements, with None for the undefined ones."""
    return np.where(value.defined, value.array.astype(object), None).ravel().tolist()
