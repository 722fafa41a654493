"""Arithmetic and logic lane by lane, each in its unified spelling and its older ones."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ptodbg.isa.define.operands import Governs, Scalar, Vector, VectorMask
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import reinterpret
from ptodbg.isa.vector.arithmetic import ACCUMULATING, BINARY, SHIFTS, UNARY, Operation
from ptodbg.isa.vector.carries import carried, multiply_long
from ptodbg.isa.vector.conversion import exp_below
from ptodbg.isa.vector.lanes import zero, zeroing
from ptodbg.isa.vector.micro import Results, same_type, scalar_for, yields
from ptodbg.isa.vmi.records import (
    DROPS_MASK,
    NUMBERS,
    REALS,
    SIGNLESS,
    ZEROING,
    PMode,
    as_meant,
    drop_mask,
    governs,
    same_lanes,
    vmi,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import FLOATS, INT32, SMALL_INTEGERS, Element, f32, i8, i16, i32
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import VectorType


class _Spellings(NamedTuple):
    elements: tuple[Element, ...]
    of_floats: str = ""
    of_integers: str = ""
    """The older names, which take no mask."""


_WIDE = tuple(element for element in NUMBERS if element.size > 1)
_OPERATIONS = UNARY | BINARY | SHIFTS
_SPELLINGS = {
    "vneg": _Spellings((*SMALL_INTEGERS, *FLOATS), "negf", "negi"),
    "vabs": _Spellings((i8, i16, i32, *REALS), "absf", "absi"),
    "vsqrt": _Spellings(FLOATS, "sqrt"),
    "vexp": _Spellings(FLOATS, "exp"),
    "vln": _Spellings(FLOATS, "ln"),
    "vrelu": _Spellings((i32, *FLOATS), "relu", "relu"),
    "vnot": _Spellings(SMALL_INTEGERS, of_integers="not"),
    "vadd": _Spellings(NUMBERS, "addf", "addi"),
    "vsub": _Spellings(NUMBERS, "subf", "subi"),
    "vmul": _Spellings(_WIDE, "mulf", "muli"),
    "vdiv": _Spellings(FLOATS, "divf"),
    "vmax": _Spellings(NUMBERS, "maxf", "maxi"),
    "vmin": _Spellings(NUMBERS, "minf", "mini"),
    "vand": _Spellings(SMALL_INTEGERS, of_integers="andi"),
    "vor": _Spellings(SMALL_INTEGERS, of_integers="ori"),
    "vxor": _Spellings(SMALL_INTEGERS, of_integers="xori"),
    "vshl": _Spellings(SMALL_INTEGERS, of_integers="shli"),
    "vshr": _Spellings(SMALL_INTEGERS, of_integers="shrui shrsi"),
}
_MINDS_SIGN = (BINARY["vmax"], BINARY["vmin"], SHIFTS["vshr"])


def _computed(core: Core, op: Op, operation: Operation, *operands: Cells) -> Cells:
    """In every lane."""
    meant = as_meant(op, *operands) if operation in _MINDS_SIGN else operands
    result = operation.on(core, *meant)
    if operation.hazard:
        result = operation.hazard(core, result, meant[-1], "rhs", np.ones(result.shape, np.bool_))
    return reinterpret(result, operands[0].element)


def _lane_by_lane(name: str, spellings: _Spellings) -> None:
    operation, is_unary = _OPERATIONS[name], name in UNARY

    def unary(
        core: Core,
        source: Vector,
        mask: VectorMask | None = None,
        *,
        pmode: PMode = "zero",
        op: Op,
        result: VectorType,
    ) -> Cells:
        drop_mask(core, mask)
        return _computed(core, op, operation, source)

    def binary(
        core: Core,
        lhs: Vector,
        rhs: Vector,
        mask: VectorMask | None = None,
        *,
        pmode: PMode = "zero",
        op: Op,
        result: VectorType,
    ) -> Cells:
        drop_mask(core, mask)
        return _computed(core, op, operation, lhs, rhs)

    def old_unary(core: Core, source: Vector, *, op: Op, result: VectorType) -> Cells:
        return _computed(core, op, operation, source)

    def old_binary(core: Core, lhs: Vector, rhs: Vector, *, op: Op, result: VectorType) -> Cells:
        return _computed(core, op, operation, lhs, rhs)

    roles = ["source"] if is_unary else ["lhs", "rhs"]
    formula = f"result[i] = {operation.formula.format(*(f'{role}[i]' for role in roles))}"
    of_sign = SIGNLESS if operation in _MINDS_SIGN else ""

    def record(spelling: str, elements: Iterable[Element], *rules: Rule, note: str = of_sign) -> None:
        rules = same_type(" ".join([*roles, "result"])), element_in(roles[0], elements), *rules
        body = (unary, binary) if spelling == name else (old_unary, old_binary)
        vmi(spelling, formula, *rules, note=note, traits=operation.traits, lowers_to=f"pto.{name}")(
            body[not is_unary]
        )

    signed = each(
        "source", "holds floats, or integers written si8 to si32", lambda type: not type.is_signless
    )
    own = [signed] if name in ("vabs", "vrelu") else []
    record(name, spellings.elements, governs(roles[0]), ZEROING, *own, note=f"{DROPS_MASK} {of_sign}".strip())
    for old in dict.fromkeys(f"{spellings.of_floats} {spellings.of_integers}".split()):
        takes = (spellings.of_integers.split(), [spellings.of_floats])
        record(old, [element for element in spellings.elements if old in takes[element.is_float]], *own)


def _with_scalar(name: str, elements: Iterable[Element]) -> None:
    operation, is_shift = _OPERATIONS[name], name in SHIFTS

    @vmi(
        f"{name}s",
        f"result[i] = {operation.formula.format('src[i]', 'scalar')} where mask[i], else 0",
        same_type("src result"),
        element_in("src", elements),
        element_in("scalar", (i16,)) if is_shift else scalar_for("src"),
        governs("src"),
        ZEROING,
        note=SIGNLESS if operation in _MINDS_SIGN else "",
        lowers_to=f"pto.{name}s",
    )
    def _body(
        core: Core,
        src: Vector,
        scalar: Scalar,
        mask: Governs[VectorMask],
        *,
        pmode: PMode = "zero",
        op: Op,
        result: VectorType,
    ) -> Cells:
        (lanes,) = as_meant(op, src) if operation in _MINDS_SIGN else [src]
        scalar = scalar if is_shift else reinterpret(scalar, lanes.element)
        computed = operation.under(core, mask, lanes, scalar, last_role="scalar")
        return computed if lanes is src else zeroing(reinterpret(computed, src.element), mask)


for _name, _spellings in _SPELLINGS.items():
    _lane_by_lane(_name, _spellings)
for _name in ("vadd", "vmul", "vmax", "vmin", "vshl", "vshr"):
    _with_scalar(_name, _SPELLINGS[_name].elements)


_MULTIPLY_ADD = ACCUMULATING["vmula"]


@vmi(
    "fma",
    "result[i] = lhs[i] * rhs[i] + acc[i], rounded once",
    same_type("lhs rhs acc result"),
    element_in("acc", REALS),
    lowers_to="pto.vmula",
)
def _fma(core: Core, lhs: Vector, rhs: Vector, acc: Vector, *, result: VectorType) -> Cells:
    return _MULTIPLY_ADD.on(core, acc, lhs, rhs)


@vmi(
    "vmula",
    "result[i] = acc[i] + lhs[i] * rhs[i], rounded once",
    same_type("acc lhs rhs result"),
    element_in("acc", NUMBERS),
    governs("acc"),
    ZEROING,
    note=f"{DROPS_MASK} Of integers, for which it has no lowering, they are.",
    lowers_to="pto.vmula",
)
def _vmula(
    core: Core,
    acc: Vector,
    lhs: Vector,
    rhs: Vector,
    mask: VectorMask | None = None,
    *,
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    if mask is not None and acc.element.is_integer:
        return _MULTIPLY_ADD.under(core, mask, acc, lhs, rhs)
    drop_mask(core, mask)
    return _MULTIPLY_ADD.on(core, acc, lhs, rhs)


_OF_FLOATS = (element_in("x", FLOATS), governs("x"), ZEROING)


@vmi(
    "vaxpy",
    "result[i] = alpha * x[i] + acc[i], rounded once",
    same_type("x acc result"),
    scalar_for("x", "alpha"),
    *_OF_FLOATS,
    note=DROPS_MASK,
    lowers_to="pto.vmula",
)
def _vaxpy(
    core: Core,
    x: Vector,
    acc: Vector,
    alpha: Scalar,
    mask: VectorMask,
    *,
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    drop_mask(core, mask)
    return _MULTIPLY_ADD.on(core, acc, alpha, x)


def _leaky(core: Core, x: Cells, slope: Cells, mask: Cells) -> Cells:
    """By the four instructions that it is lowered to."""
    drop_mask(core, mask)
    above, below = (BINARY[name].on(core, x, zero(x.element)) for name in ("vmax", "vmin"))
    return BINARY["vadd"].on(core, above, BINARY["vmul"].on(core, slope, below))


@vmi(
    "vlrelu",
    "result[i] = max(x[i], 0) + slope * min(x[i], 0)",
    same_type("x result"),
    scalar_for("x", "slope"),
    *_OF_FLOATS,
    note=DROPS_MASK,
)
def _vlrelu(
    core: Core, x: Vector, slope: Scalar, mask: VectorMask, *, pmode: PMode = "zero", result: VectorType
) -> Cells:
    return _leaky(core, x, slope, mask)


@vmi(
    "vprelu",
    "result[i] = max(x[i], 0) + alpha[i] * min(x[i], 0)",
    same_type("x alpha result"),
    *_OF_FLOATS,
    note=DROPS_MASK,
)
def _vprelu(
    core: Core, x: Vector, alpha: Vector, mask: VectorMask, *, pmode: PMode = "zero", result: VectorType
) -> Cells:
    return _leaky(core, x, alpha, mask)


@vmi(
    "vexpdif",
    "result[i] = exp(x[i] - max[i]) in f32 where mask[i], else 0",
    same_type("x max"),
    same_lanes("x result"),
    element_in("result", (f32,)),
    *_OF_FLOATS,
    traits=[Trait.HOST_ROUNDED],
    lowers_to="pto.vexpdif",
)
def _vexpdif(
    core: Core,
    x: Vector,
    max: Vector,
    mask: Governs[VectorMask],
    *,
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    return zeroing(exp_below(x, max), mask)


_OF_WORDS = (same_type("lhs rhs"), element_in("lhs", INT32), governs("lhs"))
_CARRY = "carry[i] = whether that overflowed, unsigned"


@vmi(
    "vmull",
    "low[i], high[i] = the 32-bit halves of lhs[i] * rhs[i] where mask[i], else 0",
    *_OF_WORDS,
    yields("lhs", "rhs"),
    ZEROING,
    note="Here i32 is signed.",
    lowers_to="pto.vmull",
)
def _vmull(
    core: Core,
    lhs: Vector,
    rhs: Vector,
    mask: Governs[VectorMask],
    *,
    pmode: PMode = "zero",
    results: Results,
) -> tuple[Cells, Cells]:
    return multiply_long(lhs, rhs, mask)


@vmi(
    "vaddc",
    f"result[i] = lhs[i] + rhs[i]; {_CARRY}",
    *_OF_WORDS,
    yields("lhs", "mask"),
    lowers_to="pto.vaddc",
)
def _vaddc(
    core: Core, lhs: Vector, rhs: Vector, mask: Governs[VectorMask], *, results: Results
) -> tuple[Cells, ...]:
    return tuple(zeroing(each, mask) for each in carried(lhs, rhs, None))


@vmi(
    "vaddcs",
    f"result[i] = lhs[i] + rhs[i] + carry_in[i]; {_CARRY}",
    *_OF_WORDS,
    governs("lhs", "carry_in"),
    yields("lhs", "mask"),
    lowers_to="pto.vaddcs",
)
def _vaddcs(
    core: Core, lhs: Vector, rhs: Vector, carry_in: VectorMask, mask: Governs[VectorMask], *, results: Results
) -> tuple[Cells, ...]:
    return tuple(zeroing(each, mask) for each in carried(lhs, rhs, carry_in))
