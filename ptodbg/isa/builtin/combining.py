"""The ways in which MLIR's reductions combine elements."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin.casts import with_sign
from ptodbg.isa.builtin.shapes import Integers
from ptodbg.isa.families import concatenate, reinterpret, select
from ptodbg.isa.units.reduce import (
    AND,
    MAX,
    MAX_PAST_NAN,
    MIN,
    MIN_PAST_NAN,
    OR,
    PRODUCT,
    SUM,
    XOR,
    fold,
    tree,
)
from ptodbg.machine.cells import Cells
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault
from ptodbg.program.types import format_shape

Combining: TypeAlias = Literal[
    "add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf",
    "and", "or", "xor", "minimumf", "maximumf",
]  # fmt: skip


_REDUCTIONS = {
    "add": SUM,
    "mul": PRODUCT,
    "and": AND,
    "or": OR,
    "xor": XOR,
    "minnumf": MIN_PAST_NAN,
    "maxnumf": MAX_PAST_NAN,
    **dict.fromkeys(("minui", "minsi", "minimumf"), MIN),
    **dict.fromkeys(("maxui", "maxsi", "maximumf"), MAX),
}
_ON_SINGLE_BITS = {"add": "xor", "minsi": "or", "maxsi": "and"}  # A signed i1 that is set is -1.


COMBINING_NOTE = "MLIR leaves the order open. Floats are combined as a binary tree, in f32 or wider."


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
    reduction = _REDUCTIONS[_ON_SINGLE_BITS.get(kind, kind) if element is elements.i1 else kind]
    start = start.reshape(*[1 if axis in axes else size for axis, size in enumerate(source.shape)])
    if mask is not None:
        source = select(mask, source, neutral)
    reading = with_sign(element, not kind.endswith("ui"))
    result = reinterpret(start, reading)
    if source.values.size:
        folded = fold(reduction, reinterpret(source, reading), tuple(axes), order=tree, in_f32=True)
        result = fold(reduction, concatenate([result[..., None], folded[..., None]]))
    return reinterpret(result, element).reshape(*rest)
