"""arith's conversions. In a5's vector functions they carry the modes of the vcast they came from."""

from __future__ import annotations

import operator
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin import floats, integers, poison
from ptodbg.isa.define.operands import Number, Scalar, Tensor, as_cells
from ptodbg.isa.define.records import instruction
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.units.convert import ROUNDINGS, converted, converted_on, rounded_to_whole
from ptodbg.isa.units.ctrl import OVERRIDES_SAT, ctrl_bits, saturates
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.ops import Op
from ptodbg.program.types import ScalarType, TensorType

RoundMode: TypeAlias = Literal["rint", "round", "floor", "ceil", "trunc", "odd", "truncwithoverflow"]
UnsignedMode: TypeAlias = Literal["si2si", "si2ui", "ui2si", "ui2ui"]


def with_sign(element: Element, signed: bool) -> Element:
    return elements.integer(element.bits, signed=signed) if element.is_integer else element


def read_with_sign(cells: Cells, signed: bool) -> Cells:
    """MLIR's integers have no sign until an op reads them. A signed i1 that is set is -1."""
    if cells.element is elements.i1 and signed:
        return elementwise(lambda truth: -truth.astype(np.int8), cells, to=elements.i8)
    return reinterpret(cells, with_sign(cells.element, signed))


def _with_floats(name: str, text: str, usual: RoundMode) -> None:
    signed = "ui" not in name  # So unsigned_mode has nothing to add.

    @instruction(f"arith.{name}", f"result = a, {text}", ignores=(*floats.HINTS, "unsigned_mode"))
    def body(
        core: Core,
        a: Scalar | Tensor,
        *,
        round_mode: RoundMode = usual,
        enable_saturate: bool | None = None,
        result: ScalarType | TensorType,
        op: Op,
    ) -> Cells:
        to, rounding = with_sign(result.element, signed), ROUNDINGS[round_mode]
        is_settled = enable_saturate is not None or (a.shape and ctrl_bits(core, OVERRIDES_SAT, 1))
        if to.is_integer and not is_settled:
            poison.check_range(core, op, rounded_to_whole(a, rounding), to)
        convert = partial(converted_on, core) if a.shape else converted
        cells = convert(read_with_sign(a, signed), to, rounding, saturate=bool(enable_saturate))
        return reinterpret(cells, result.element)


_with_floats("extf", "widened", "rint")
_with_floats("truncf", "rounded to nearest, ties to even, or by round_mode", "rint")
_with_floats("sitofp", "signed, rounded to nearest or by round_mode", "rint")
_with_floats("uitofp", "unsigned, rounded to nearest or by round_mode", "rint")
_with_floats("fptosi", "rounded toward zero or by round_mode", "trunc")
_with_floats("fptoui", "rounded toward zero or by round_mode", "trunc")


@instruction(
    "math.round",
    "result = a as a whole number, with ties away from zero or by round_mode",
    ignores=(*floats.HINTS, "enable_saturate", "unsigned_mode"),
)
def _round(core: Core, a: Scalar | Tensor, *, round_mode: RoundMode = "round") -> Cells:
    return rounded_to_whole(a, ROUNDINGS[round_mode])


def _extension(name: str, text: str, unsigned: bool) -> None:
    modes = ("round_mode", "enable_saturate", "unsigned_mode")

    @instruction(f"arith.{name}", f"result = a, {text}", ignores=(*integers.HINTS, "nneg", *modes))
    def body(core: Core, a: Number, *, result: ScalarType | TensorType, op: Op) -> int | Cells:
        return integers.apply(core, op, operator.pos, (a,), result.element, unsigned)


_extension("extsi", "sign-extended", False)
_extension("extui", "zero-extended", True)
_extension("index_cast", "sign-extended or cut", False)
_extension("index_castui", "zero-extended or cut", True)


@instruction(
    "arith.trunci",
    "result = a, cut to its low bits, or clamped with enable_saturate",
    ignores=(*integers.HINTS, "round_mode"),
)
def _trunci(
    core: Core,
    a: Number,
    *,
    enable_saturate: bool = False,
    unsigned_mode: UnsignedMode = "si2si",
    result: ScalarType | TensorType,
    op: Op,
) -> int | Cells:
    is_vector = isinstance(result, TensorType) and result.element.is_integer
    if not (saturates(core, result.element, enable_saturate) if is_vector else enable_saturate):
        return integers.apply(core, op, operator.pos, (a,), result.element)
    source = read_with_sign(as_cells(core, op.operands[0]), unsigned_mode.startswith("si"))
    clamped = converted(source, with_sign(result.element, unsigned_mode.endswith("si")), saturate=True)
    return reinterpret(clamped, result.element)
