"""Sums, extremes and histograms of the active lanes. Results fill the lowest lanes; the rest are zero."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.operands import Governs, Mask, Register
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import (
    concatenate,
    elementwise,
    poisoned,
    reinterpret,
)
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.reduce import MAX, MIN, SUM, Reduction, fold, histogram, position, tree
from ptodbg.isa.vector.comparison import choose, compare
from ptodbg.isa.vector.lanes import placed
from ptodbg.isa.vector.micro import Results, governs, micro, one_of, same_type, yields
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES, lanes_of
from ptodbg.numerics.elements import FLOATS, SMALL_INTEGERS, Element, i8, i16, integer, u8, u16
from ptodbg.program.types import RegisterType


def _filled(reduction: Reduction, input: Cells, mask: Cells) -> Cells:
    return choose(mask, input, Cells.of(reduction.identity(input.element), input.element))


def reduce_lanes(
    core: Core,
    reduction: Reduction,
    input: Cells,
    mask: Cells,
    span: int = REGISTER_BYTES,
    to: Element | None = None,
) -> Cells:
    """One element for each `span` bytes, unless it is a sum that the core's CTRL would saturate."""
    if reduction is SUM:
        require_unsaturated(core, input.element)
    lines = _filled(reduction, input, mask).reshape(REGISTER_BYTES // span, -1)
    return fold(reduction, lines, order=tree, to=to)[:, 0]


def in_lowest_lanes(results: Cells, lanes: int | None = None) -> Cells:
    return placed(results, slice(results.shape[0]), lanes or lanes_of(results.element))


def extreme_and_lane(extreme: Reduction, input: Cells, mask: Cells) -> Cells:
    """The value, then the bits of the number of the first lane that has it. NaN beats every number."""
    lanes = _filled(extreme, input, mask)
    lane = position(extreme, lanes, to=input.element.unsigned)
    found = concatenate([fold(extreme, lanes), reinterpret(lane, input.element)])
    return in_lowest_lanes(found, input.shape[0])


def add_counts(acc: Cells, source: Cells, mask: Cells, half: int, *, cumulative: bool) -> Cells:
    """`acc` plus the counts for the lower or the upper 128 values of a byte."""
    counts = histogram(source, mask, cumulative=cumulative, to=acc.element)
    return elementwise(np.add, acc, counts.reshape(2, -1)[half])


def widened(element: Element) -> Element:
    is_narrow = element.is_integer and element.size < 4
    return integer(2 * element.bits, signed=element.kind == "int") if is_narrow else element


AS_A_TREE = "Neighbours are added as a binary tree, rounded at each level, as Ascend C documents."
_RULES = (element_in("input", (*SMALL_INTEGERS, *FLOATS)), governs("input"))
_SAME_TYPE = same_type("input result")


@micro(
    "vcadd",
    "result[0] = sum(input)",
    *_RULES,
    Rule(
        "result holds input's type, or one twice as wide for 8- and 16-bit integers",
        lambda o: o.result.element is widened(o.input.element),
    ),
    note=AS_A_TREE,
)
def _vcadd(core: Core, input: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
    return in_lowest_lanes(reduce_lanes(core, SUM, input, mask, to=result.element))


@micro(
    "vcpadd",
    "result[i] = input[2*i] + input[2*i + 1]",
    _SAME_TYPE,
    element_in("input", FLOATS),
    governs("input"),
    note="The chip adds pairs; the PTOAS manual's prefix sum is wrong.",
)
def _vcpadd(core: Core, input: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
    return in_lowest_lanes(reduce_lanes(core, SUM, input, mask, 2 * input.element.size))


def _by_block(name: str, word: str, reduction: Reduction, *rules: Rule) -> None:
    @micro(
        name,
        f"result[b] = {word}(block b of input), for its 8 blocks of 32 bytes",
        _SAME_TYPE,
        *_RULES,
        *rules,
        note=AS_A_TREE if reduction is SUM else "",
    )
    def _reduce(core: Core, input: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
        return in_lowest_lanes(reduce_lanes(core, reduction, input, mask, BLOCK_BYTES))


def _extremes(word: str, extreme: Reduction) -> None:
    _by_block(f"vcg{word}", word, extreme)

    @micro(
        f"vc{word}", f"result[0] = {word}(input); result[1] = its first lane, as bits", _SAME_TYPE, *_RULES
    )
    def _with_lane(core: Core, input: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
        return extreme_and_lane(extreme, input, mask)

    @micro(
        f"vcb{word}",
        f"value[0] = {word}(input); predicate[i] = input[i] == value[0]",
        *_RULES,
        yields("input", "mask"),
        note="If the value is NaN, the predicate is undefined, since nothing specifies it.",
    )
    def _with_mask(
        core: Core, input: Register, mask: Governs[Mask], *, results: Results
    ) -> tuple[Cells, Cells]:
        value = reduce_lanes(core, extreme, input, mask)
        return in_lowest_lanes(value), compare("eq", input, poisoned(value, np.isnan(value.numbers)), mask)


def _histogram(name: str, relation: str, *, cumulative: bool) -> None:
    @micro(
        name,
        f"result[i] = acc[i] + count(source {relation} 128*bin + i)",
        same_type("acc result"),
        element_in("acc", (u16, i16)),
        element_in("source", (u8, i8)),
        governs("source"),
        one_of("bin", (0, 1), at_run=True),
    )
    def _count(
        core: Core, acc: Register, source: Register, mask: Governs[Mask], bin: int, *, result: RegisterType
    ) -> Cells:
        return add_counts(acc, source, mask, bin, cumulative=cumulative)


_by_block(
    "vcgadd",
    "sum",
    SUM,
    Rule(
        "input holds no 8- or 16-bit integers, whose sums PTOAS keeps in that type and Ascend C widens",
        lambda o: o.input.element is widened(o.input.element),
        at_run=True,
        kind="target-dependent",
        fix="Widen input to 32 bits first. ptodbg follows PTOAS.",
    ),
)
_extremes("max", MAX)
_extremes("min", MIN)
_histogram("dhistv2", "==", cumulative=False)
_histogram("chistv2", "<=", cumulative=True)
