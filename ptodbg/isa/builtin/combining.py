"""The ways in which MLIR's reductions combine elements."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin.casts import with_sign
from ptodbg.isa.builtin.shapes import Integers
from ptodbg.isa.families import along, reinterpret, select
from ptodbg.machine.cells import Cells
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.findings import Fault
from ptodbg.program.types import format_shape

Combining: TypeAlias = Literal[
    "add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf",
    "and", "or", "xor", "minimumf", "maximumf",
]  # fmt: skip


_FUNCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
    **dict.fromkeys(("minui", "minsi", "minimumf"), np.minimum),
    **dict.fromkeys(("maxui", "maxsi", "maximumf"), np.maximum),
}
_ON_SINGLE_BITS = {"add": "xor", "minsi": "or", "maxsi": "and"}  # A signed i1 that is set is -1.


def identity(kind: str, element: Element) -> Cells:
    """What leaves any other element as it is."""
    if kind not in ("add", "mul") and kind.endswith("f") != element.is_float:
        raise Fault("constraint", f"{kind} does not combine {element}")
    if element.is_float:
        return Cells.of(
            {"add": -0.0, "mul": 1.0, "minimumf": np.inf, "maximumf": -np.inf}.get(kind, np.nan), element
        )
    sign = 1 << element.bits - 1
    bits = {"mul": 1, "and": -1, "minui": -1, "minsi": sign - 1, "maxsi": sign}.get(kind, 0)
    return Cells.of(element.wrap(bits), element)


def combined(kind: str, source: Cells, axes: Integers, start: Cells, mask: Cells | None = None) -> Cells:
    """`start`, combined with the elements along the axes that the mask lets through."""
    element, rank = source.element, len(source.shape)
    rest = tuple(size for axis, size in enumerate(source.shape) if axis not in axes)
    if len(rest) + len(axes) != rank or start.shape != rest or start.element is not element:
        message = (
            f"reducing axes {list(axes)} of {format_shape(source.shape)} {element} "
            f"does not give {format_shape(start.shape) or 'one'} {start.element}"
        )
        raise Fault("constraint", message, "The accumulator has the source's type, without those axes.")
    neutral = identity(kind, element)
    function = _FUNCTIONS[_ON_SINGLE_BITS.get(kind, kind) if element is elements.i1 else kind]
    start = start.reshape(*[1 if axis in axes else size for axis, size in enumerate(source.shape)])
    if mask is not None:
        source = select(mask, source, neutral)
    reading = with_sign(element, not kind.endswith("ui"))

    def combine(lines: Array, first: Array) -> Array:
        if not lines.size:
            return first
        return np.asarray(function(first, function.reduce(lines, axes, lines.dtype, keepdims=True)))

    result = along(combine, reinterpret(source, reading), reinterpret(start, reading), axis=axes)
    return reinterpret(result, element).reshape(*rest)
