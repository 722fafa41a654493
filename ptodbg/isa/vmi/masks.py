"""Making masks, by a count or by comparing; combining them; and choosing lanes by one."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal

import numpy as np

from ptodbg.isa.define.operands import Governs, Scalar, Vector, VectorMask
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise, reinterpret, select
from ptodbg.isa.units.compare import COMPARISONS, compared
from ptodbg.isa.vector.lanes import zeroing
from ptodbg.isa.vector.micro import Results, one_of, same_type, scalar_for
from ptodbg.isa.vmi.records import (
    NUMBERS,
    REALS,
    SIGNLESS,
    ZEROING,
    PMode,
    as_meant,
    divides,
    governs,
    same_lanes,
    vmi,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import SMALL_INTEGERS, Array, i1, i32, index, integer
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import ScalarType, VectorMaskType, VectorType


def _first_of_each(count: Cells, lanes: int, groups: int = 1) -> Cells:
    return elementwise(lambda wanted: np.arange(lanes) % (lanes // groups) < wanted, count, to=i1)


@vmi("create_mask", "result[i] = i < active_lanes", element_in("active_lanes", (index,)))
def _create_mask(core: Core, active_lanes: Scalar, *, result: VectorMaskType) -> Cells:
    return _first_of_each(active_lanes, result.lanes)


@vmi(
    "create_group_mask",
    "result[i] = i mod group_size < active_lanes",
    element_in("active_lanes", (index,)),
    divides("num_groups", "result"),
    Rule("result has num_groups * group_size lanes", lambda o: o.result.lanes == o.num_groups * o.group_size),
)
def _create_group_mask(
    core: Core, active_lanes: Scalar, *, num_groups: int, group_size: int, result: VectorMaskType
) -> Cells:
    return _first_of_each(active_lanes, result.lanes, num_groups)


@vmi("pset", "result[i] = true", divides("group", "result"))
def _pset(core: Core, *, pattern: Literal["PAT_ALL"], group: int = 1, result: VectorMaskType) -> Cells:
    return Cells.of(np.ones(result.lanes), i1)


def _count_in(pattern: str) -> int:
    found = re.fullmatch(r"PAT_VL([0-9]{1,9})", pattern)
    return int(found[1]) if found else 0


@vmi(
    "pge",
    "result[i] = whether lane i is among the first n of its group, for the pattern PAT_VLn",
    Rule(
        "pattern is PAT_VLn, with n from 1 to the lanes of result",
        lambda o: 0 < _count_in(o.pattern) <= o.result.lanes,
    ),
    divides("group", "result"),
)
def _pge(core: Core, pattern: str, *, group: int = 1, result: VectorMaskType) -> Cells:
    return _first_of_each(Cells.of(_count_in(pattern), index), result.lanes, group)


@vmi(
    "plt",
    "mask[i] = i < scalar; scalar_out = max(scalar - lanes, 0)",
    element_in("scalar", (i32,)),
    Rule("its second result is an i32", lambda o: o.results[1:] == (ScalarType(i32),)),
    traits=[Trait.COUNTS_DOWN],
    note="The count is signed, unlike that of pto.plt_b32.",
)
def _plt(core: Core, scalar: Scalar, *, result: VectorMaskType, results: Results) -> tuple[Cells, Cells]:
    left = elementwise(lambda count: count - np.minimum(count, result.lanes), scalar)
    return _first_of_each(scalar, result.lanes), left


def _logic(word: str, symbol: str, function: Callable[..., Array]) -> None:
    def body(core: Core, lhs: VectorMask, rhs: VectorMask, *, result: VectorMaskType) -> Cells:
        return elementwise(function, lhs, rhs)

    for name in (f"v{word}", f"mask_{word}"):
        vmi(
            name, f"result[i] = lhs[i] {symbol} rhs[i]", same_type("lhs rhs result"), lowers_to=f"pto.p{word}"
        )(body)


_logic("and", "&", np.logical_and)
_logic("or", "|", np.logical_or)
_logic("xor", "^", np.logical_xor)


@vmi("vnot", "result[i] = not source[i]", same_type("source result"), lowers_to="pto.pnot")
@vmi("mask_not", "result[i] = not source[i]", same_type("source result"), lowers_to="pto.pnot")
def _not(core: Core, source: VectorMask, *, result: VectorMaskType) -> Cells:
    return elementwise(np.logical_not, source)


_OF_FLOATS = (*COMPARISONS, *(f"o{mode}" for mode in COMPARISONS))
_OF_INTEGERS = ("eq", "ne", *(sign + mode for sign in "su" for mode in ("lt", "le", "gt", "ge")))
_ONE = "one is lowered to the chip's ne, so it holds for a NaN."


def _mode_suits(role: str) -> Rule:
    def holds(o: Operands) -> bool:
        return o.cmp in (_OF_FLOATS if o[role].element.is_float else COMPARISONS)

    return Rule("cmp is eq, ne, lt, le, gt or ge, which for floats may have an o before it", holds)


def _comparing(role: str) -> tuple[Rule, ...]:
    return (
        element_in(role, NUMBERS),
        _mode_suits(role),
        governs(role, "seed"),
        same_lanes("seed result"),
        ZEROING,
    )


@vmi(
    "vcmp",
    "result[i] = lhs[i] cmp rhs[i] where seed[i], else false",
    same_type("lhs rhs"),
    *_comparing("lhs"),
    note=f"{SIGNLESS} {_ONE}",
    lowers_to="pto.vcmp",
)
def _vcmp(
    core: Core,
    lhs: Vector,
    rhs: Vector,
    seed: Governs[VectorMask],
    *,
    cmp: str,
    pmode: PMode = "zero",
    op: Op,
    result: VectorMaskType,
) -> Cells:
    left, right = as_meant(op, lhs, rhs)
    return zeroing(compared(cmp[-2:], left, right), seed)


@vmi(
    "vcmps",
    "result[i] = src[i] cmp scalar where seed[i], else false",
    scalar_for("src"),
    *_comparing("src"),
    note=f"{SIGNLESS} {_ONE}",
    lowers_to="pto.vcmp",
)
def _vcmps(
    core: Core,
    src: Vector,
    scalar: Scalar,
    seed: Governs[VectorMask],
    *,
    cmp: str,
    pmode: PMode = "zero",
    op: Op,
    result: VectorMaskType,
) -> Cells:
    return _vcmp(core, src, scalar, seed, cmp=cmp, op=op, result=result)


_BY_PREDICATE = ("result[i] = lhs[i] predicate rhs[i]", same_type("lhs rhs"), governs("lhs", "result"))


@vmi(
    "cmpf",
    *_BY_PREDICATE,
    element_in("lhs", REALS),
    one_of("predicate", _OF_FLOATS),
    note=_ONE,
    lowers_to="pto.vcmp",
)
@vmi(
    "cmpi",
    *_BY_PREDICATE,
    element_in("lhs", SMALL_INTEGERS),
    one_of("predicate", _OF_INTEGERS),
    lowers_to="pto.vcmp",
)
def _cmp(core: Core, predicate: str, lhs: Vector, rhs: Vector, *, result: VectorMaskType) -> Cells:
    element = lhs.element if lhs.element.is_float else integer(lhs.element.bits, signed=predicate[0] == "s")
    return compared(predicate[-2:], reinterpret(lhs, element), reinterpret(rhs, element))


_CHOICE = (
    "result[i] = true_value[i] if mask[i] else false_value[i]",
    same_type("true_value false_value result"),
    governs("result"),
)


@vmi("vsel", *_CHOICE, note="Either pmode gives that.", lowers_to="pto.vsel")
@vmi("select", *_CHOICE, lowers_to="pto.vsel")
def _select(
    core: Core,
    mask: Governs[VectorMask],
    true_value: Vector,
    false_value: Vector,
    *,
    pmode: PMode = "zero",
    result: VectorType,
) -> Cells:
    return select(mask, true_value, false_value)
