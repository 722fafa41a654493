"""Moving lanes within and between vectors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ptodbg.isa.define.operands import Addresses, Governs, Vector, VectorMask
from ptodbg.isa.define.rules import element_in, same_element, same_element_size
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import gather, move, reinterpret
from ptodbg.isa.vector.micro import Results, same_type
from ptodbg.isa.vector.rearrangement import Pair, count_before, deinterleave, interleave, permute, squeeze
from ptodbg.isa.vmi.records import ZEROING, PMode, drop_mask, governs, same_lanes, vmi
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics.elements import SMALL_INTEGERS
from ptodbg.program.types import Type, VectorType


def merged(channels: tuple[Cells, ...]) -> Cells:
    """A lane of each in turn."""
    return move(lambda *arrays: np.stack(arrays, axis=-1).ravel(), *channels)


def are_channels(channels: tuple[Type, ...], whole: VectorType, count: int | None = None) -> bool:
    """Whether each holds the whole's elements, in its lanes divided by `count` or by their number."""
    wanted = whole.element, whole.lanes / (count or len(channels) or 1)
    return len(channels) > 1 and all(
        isinstance(each, VectorType) and (each.element, each.lanes) == wanted for each in channels
    )


def _pair_suits(o: Operands) -> bool:
    return len(o.results) == 2 and are_channels((o.rhs, *o.results), o.lhs, 1)


def _shuffles(name: str, formula: str, shuffle: Callable[[Cells, Cells], Pair]) -> None:
    @vmi(
        name,
        formula,
        Rule("rhs and both results have the lanes and elements of lhs", _pair_suits),
        same_lanes("lhs mask"),
        ZEROING,
        note="PTOAS drops the mask when it lowers this.",
    )
    def _body(
        core: Core, lhs: Vector, rhs: Vector, mask: VectorMask, *, pmode: PMode = "zero", results: Results
    ) -> Pair:
        drop_mask(core, mask)
        return shuffle(lhs, rhs)


_shuffles("vintlv", "low, high = the halves of lhs[0], rhs[0], lhs[1], rhs[1], …", interleave)
_shuffles("vdintlv", "low, high = the even and the odd lanes of lhs followed by rhs", deinterleave)


@vmi(
    "channel_split",
    "result k of n = source[k::n]",
    Rule("its results share out the lanes of source", lambda o: are_channels(o.results, o.source)),
)
def _channel_split(core: Core, source: Vector, *, results: Results) -> tuple[Cells, ...]:
    return tuple(source[channel :: len(results)] for channel in range(len(results)))


@vmi(
    "channel_merge",
    "result[k::n] = input k of n",
    Rule("inputs share out the lanes of result", lambda o: are_channels(o.inputs, o.result)),
)
def _channel_merge(core: Core, inputs: tuple[Vector, ...], *, result: VectorType) -> Cells:
    return merged(inputs)


@vmi(
    "shuffle",
    "result[i] = source[indices[i]]",
    same_element("source result"),
    Rule(
        "indices has a lane of source for each lane of result",
        lambda o: len(o.indices) == o.result.lanes and all(0 <= lane < o.source.lanes for lane in o.indices),
    ),
)
def _shuffle(core: Core, source: Vector, indices: tuple[int, ...], *, result: VectorType) -> Cells:
    return source[np.array(indices)]


@vmi(
    "vselr",
    "result[i] = source[index[i]]",
    same_element("source result"),
    same_lanes("index result"),
    element_in("index", SMALL_INTEGERS),
    same_element_size("source index"),
    note="In a vector that fills one register, indices wrap around. In any other, one past the end gives an "
    "undefined lane.",
    lowers_to="pto.vselr",
)
def _vselr(core: Core, source: Vector, index: Addresses[Vector], *, result: VectorType) -> Cells:
    if source.values.nbytes == REGISTER_BYTES and source.shape == index.shape:
        return permute(source, index)
    return gather(source, reinterpret(index, index.element.unsigned))


@vmi(
    "compress",
    "result = the active lanes of source, then zeros",
    same_type("source result"),
    governs("source"),
    lowers_to="pto.vsqz",
)
def _compress(core: Core, source: Vector, mask: Governs[VectorMask], *, result: VectorType) -> Cells:
    return squeeze(source, mask)


@vmi(
    "active_prefix_index",
    "result[i] = the number of active lanes before lane i",
    element_in("result", SMALL_INTEGERS),
    governs("result"),
    lowers_to="pto.vusqz",
)
def _active_prefix_index(core: Core, mask: VectorMask, *, result: VectorType) -> Cells:
    return count_before(mask, result.element)
