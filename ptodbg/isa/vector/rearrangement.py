"""Moving lanes within and between registers, and bits within and between masks."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ptodbg.isa.define.operands import Addresses, Governs, Mask, Register
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import along, concatenate, convert, elementwise, gather, move, reinterpret
from ptodbg.isa.units.reduce import SUM, running
from ptodbg.isa.vector.lanes import active_lanes, lanes_on, placed, spread, zeroing
from ptodbg.isa.vector.micro import (
    ORDINARY,
    Half,
    Results,
    as_declared,
    governs,
    is_mask_for,
    micro,
    one_of,
    same_type,
    yields,
)
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.numerics.elements import INTEGERS, Array, Element, i8, i16, i32, integer, u16, u32
from ptodbg.program.types import MaskType, RegisterType

Pair: TypeAlias = tuple[Cells, Cells]


def interleave(lhs: Cells, rhs: Cells, group: int = 1) -> Pair:
    """`group` elements move as one, as do the bits of a mask's lane."""
    both = move(
        lambda *sides: np.hstack([side.reshape(-1, group) for side in sides]).reshape(2, -1), lhs, rhs
    )
    return both[0], both[1]


def deinterleave(lhs: Cells, rhs: Cells, group: int = 1) -> Pair:
    pairs = concatenate([lhs, rhs]).reshape(-1, 2, group)
    return pairs[:, 0].reshape(-1), pairs[:, 1].reshape(-1)


def into_half(cells: Cells, *, higher: bool) -> Cells:
    """Among twice as many elements, of which the other half is zero."""
    count = cells.shape[0]
    return placed(cells, slice(count, None) if higher else slice(count), 2 * count)


def half_of(cells: Cells, *, higher: bool) -> Cells:
    return cells.reshape(2, -1)[int(higher)]


def permute(source: Cells, indices: Cells) -> Cells:
    """Indices wrap around at the number of lanes."""
    return gather(source, elementwise(lambda lanes: lanes.astype(np.int64) % lanes.size, indices, to=i32))


def squeeze(source: Cells, mask: Cells) -> Cells:
    """The active lanes, in order, then zeros."""

    def active_first(active: Array) -> Array:
        return np.argsort(~active, kind="stable")

    return gather(zeroing(source, mask), along(active_first, lanes_on(mask, source), to=i32))


def count_active_before(mask: Cells, element: Element) -> Cells:
    return count_before(active_lanes(mask, element.size), element)


def count_before(active: Cells, element: Element) -> Cells:
    counts = running(SUM, convert(active, element))
    return placed(counts[:-1], slice(1, None), counts.shape[0])


def _shuffles(name: str, formula: str, shuffle: Callable[..., Pair]) -> None:
    @micro(f"v{name}", formula, same_type("lhs rhs"), yields("lhs", "rhs"))
    def _registers(core: Core, lhs: Register, rhs: Register, *, results: Results) -> Pair:
        return shuffle(lhs, rhs)

    @micro(f"v{name}v2", f"result = low or high, as part says; {formula}", same_type("lhs rhs result"))
    def _one_half(core: Core, lhs: Register, rhs: Register, part: Half, *, result: RegisterType) -> Cells:
        return shuffle(lhs, rhs)[part == "HIGHER"]

    def masks(lane_bytes: int) -> None:
        width = f"b{8 * lane_bytes}"
        suits = each("lhs rhs", f"is/are {width} masks", lambda type: is_mask_for(type, lane_bytes))

        @micro(f"p{name}_{width}", formula, suits, yields("lhs", "rhs"))
        def _masks(core: Core, lhs: Mask, rhs: Mask, *, results: Results) -> Pair:
            return shuffle(lhs, rhs, lane_bytes)

    for lane_bytes in (1, 2, 4):
        masks(lane_bytes)


_shuffles("intlv", "low, high = the halves of lhs[0], rhs[0], lhs[1], rhs[1], …", interleave)
_shuffles("dintlv", "low, high = the even and the odd lanes of lhs followed by rhs", deinterleave)


def _one_step(wide: str, narrow: str) -> Rule:
    return Rule(
        f"{wide} is for lanes as wide as those of {narrow}, or twice as wide",
        lambda o: (
            as_declared(o[wide]) == as_declared(o[narrow])
            or o[wide].lane_bytes == 2 * (o[narrow].lane_bytes or 0)
        ),
    )


@micro("ppack", "that part of result = every other bit of input; the rest is 0", _one_step("input", "result"))
def _ppack(core: Core, input: Mask, part: Half, *, result: MaskType) -> Cells:
    return into_half(input[::2], higher=part == "HIGHER")


@micro(
    "punpack", "every other bit of result = that part of input; the rest is 0", _one_step("result", "input")
)
def _punpack(core: Core, input: Mask, part: Half, *, result: MaskType) -> Cells:
    return spread(half_of(input, higher=part == "HIGHER"), 2)


@micro(
    "vpack",
    "that part of result = the low half of each lane of src; the rest is 0",
    element_in("src", (i16, u16, i32, u32)),
    Rule(
        "result holds unsigned integers half as wide as those of src",
        lambda o: o.result.element is integer(o.src.element.bits // 2, signed=False),
    ),
)
def _vpack(core: Core, src: Register, part: Half, *, result: RegisterType) -> Cells:
    return into_half(convert(src, result.element), higher=part == "HIGHER")


def _unpack(name: str, extension: str, *, signed: bool) -> None:
    @micro(
        name,
        f"result = the lower (part 0) or the upper half of src, {extension}",
        element_in("src result", INTEGERS),
        Rule("result's lanes are twice as wide as src's", lambda o: o.src.lanes == 2 * o.result.lanes),
        one_of("part", (0, 1), at_run=True),
    )
    def _widen(core: Core, src: Register, part: int, *, result: RegisterType) -> Cells:
        half = half_of(reinterpret(src, integer(src.element.bits, signed=signed)), higher=bool(part))
        return convert(half, result.element)


_unpack("vsunpack", "sign-extended", signed=True)
_unpack("vzunpack", "zero-extended", signed=False)


@micro(
    "vselr",
    "result[i] = src[idx[i] mod lanes]",
    same_type("src result"),
    element_in("idx", INTEGERS),
    Rule("idx has as many lanes as src", lambda o: o.idx.lanes == o.src.lanes),
    note="Indices wrap as in Ascend C; the manual is silent.",
)
def _vselr(core: Core, src: Register, idx: Addresses[Register], *, result: RegisterType) -> Cells:
    return permute(src, idx)


@micro(
    "vsqz",
    "result = the active lanes of src, then zeros",
    same_type("src result"),
    element_in("src", ORDINARY),
    governs("src"),
)
def _vsqz(core: Core, src: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
    return squeeze(src, mask)


@micro(
    "vusqz",
    "result[i] = the number of active lanes before lane i",
    same_type("src result"),
    element_in("src", (i8, i16, i32)),
    governs("src"),
    note="src gives only the type.",
)
def _vusqz(core: Core, src: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
    return count_active_before(mask, src.element)
