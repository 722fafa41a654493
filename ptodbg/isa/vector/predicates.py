"""Making masks, and combining them. Logic works on all 256 bits, whatever lanes they stand for."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ptodbg.isa.define.operands import Governs, Mask, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, reinterpret, select
from ptodbg.isa.vector.lanes import first_lanes, mask_of, zeroing
from ptodbg.isa.vector.micro import Results, is_mask_for, micro, one_of, same_type
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics.elements import Array, i1, i16, i32, u16, u32
from ptodbg.program.traits import Trait
from ptodbg.program.types import MaskType, ScalarType

_COUNTS = {"PAT_ALLF": 0} | {f"PAT_VL{count}": count for count in (1, 2, 3, 4, 8, 16, 32, 64, 128)}
_FRACTIONS = {"PAT_ALL": 1, "PAT_H": 2, "PAT_Q": 4}
_MULTIPLES = {"PAT_M3": 3, "PAT_M4": 4}
PATTERNS = (*_FRACTIONS, *_COUNTS, *_MULTIPLES)


def pattern_mask(pattern: str, lane_bytes: int) -> Cells:
    lanes = REGISTER_BYTES // lane_bytes
    if pattern in _MULTIPLES:
        return mask_of(Cells.of(np.arange(lanes) % _MULTIPLES[pattern] == 0, i1))
    return first_lanes(_COUNTS[pattern] if pattern in _COUNTS else lanes // _FRACTIONS[pattern], lane_bytes)


def count_down(count: Cells, lane_bytes: int) -> tuple[Cells, Cells]:
    """The mask of the first `count` lanes, and the count that is left. The chip reads it as unsigned."""
    lanes, unsigned = REGISTER_BYTES // lane_bytes, reinterpret(count, u32)
    mask = mask_of(elementwise(lambda wanted: np.arange(lanes) < wanted, unsigned, to=i1))
    return mask, elementwise(lambda wanted: np.maximum(wanted, lanes) - lanes, unsigned, to=count.element)


_UNSIGNED = (
    "A negative count enables every lane: Ascend C passes it unsigned, where the manual has it signed."
)


def _warn_if_negative(core: Core, count: Cells, role: str) -> None:
    if count.values < 0 and count.undefined is None:
        message = f"{role} is {count.values}, which the chip reads as unsigned, so every lane is active"
        core.report("target-dependent", message, "Clamp the count at zero first.")


def _makers(lane_bytes: int) -> None:
    lanes, width = REGISTER_BYTES // lane_bytes, f"b{8 * lane_bytes}"
    suits = each("result", f"is a {width} mask", lambda type: is_mask_for(type, lane_bytes))

    def from_pattern(core: Core, pattern: str, *, result: MaskType) -> Cells:
        return pattern_mask(pattern, lane_bytes)

    for name in ("pset", "pge"):
        micro(
            f"{name}_{width}",
            f"result[i] = whether pattern enables lane i of {lanes}",
            one_of("pattern", PATTERNS),
            suits,
            note="PAT_VLn enables the first n lanes, PAT_H and PAT_Q the low half and quarter, PAT_M3 and "
            "PAT_M4 the multiples of 3 and 4, and PAT_ALLF none. The manual says the high half and quarter, "
            "but upstream's expected values have the low.",
        )(from_pattern)

    @micro(
        f"plt_{width}",
        f"mask[i] = i < scalar; scalar_out = max(scalar - {lanes}, 0)",
        element_in("scalar", (i32, u32)),
        suits,
        Rule("its second result is an i32", lambda o: o.results[1:] == (ScalarType(i32),)),
        ignores=["post_update"],
        traits=[Trait.COUNTS_DOWN],
        note=_UNSIGNED,
    )
    def _plt(core: Core, scalar: Scalar, *, result: MaskType, results: Results) -> tuple[Cells, Cells]:
        _warn_if_negative(core, scalar, "scalar")
        return count_down(scalar, lane_bytes)

    @micro(
        f"pltm_{width}",
        f"result[i] = loop * {lanes} + i < bound",
        element_in("loop", (i16, u16)),
        element_in("bound", (i32, u32)),
        suits,
        note=_UNSIGNED,
    )
    def _pltm(core: Core, loop: Scalar, bound: Scalar, *, result: MaskType) -> Cells:
        def below(loop: Array, bound: Array) -> Array:
            return np.arange(lanes) + int(loop) * lanes < bound

        _warn_if_negative(core, bound, "bound")
        return mask_of(elementwise(below, reinterpret(loop, u16), reinterpret(bound, u32), to=i1))


def _logic(name: str, symbol: str, function: Callable[..., Array]) -> None:
    @micro(name, f"result[i] = src0[i] {symbol} src1[i]", same_type("src0 src1 mask result"))
    def _combine(core: Core, src0: Mask, src1: Mask, mask: Governs[Mask], *, result: MaskType) -> Cells:
        return zeroing(elementwise(function, src0, src1), mask)


for _lane_bytes in (1, 2, 4):
    _makers(_lane_bytes)

_logic("pand", "&", np.logical_and)
_logic("por", "|", np.logical_or)
_logic("pxor", "^", np.logical_xor)


@micro("pnot", "result[i] = not input[i]", same_type("input mask result"))
def _pnot(core: Core, input: Mask, mask: Governs[Mask], *, result: MaskType) -> Cells:
    return zeroing(elementwise(np.logical_not, input), mask)


@micro("psel", "result[i] = src0[i] if mask[i] else src1[i]", same_type("src0 src1 mask result"))
def _psel(core: Core, src0: Mask, src1: Mask, mask: Governs[Mask], *, result: MaskType) -> Cells:
    return select(mask, src0, src1)


@micro("pbitcast", "result = the bits of input, for lanes of another width")
def _pbitcast(core: Core, input: Mask, *, result: MaskType) -> Cells:
    return input
