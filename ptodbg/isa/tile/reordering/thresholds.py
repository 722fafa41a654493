"""TGATHER by comparison: the positions of the scores that pass a threshold, as top-k needs them."""

from __future__ import annotations

from math import prod
from typing import Any, Literal

import numpy as np

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, Hazard, ResetsMask
from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import (
    element_in,
    located,
    row_major,
    same_element,
)
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import along, elementwise, reduce
from ptodbg.isa.tile.library import LIBRARY_EVENT, within_memory
from ptodbg.isa.tile.pointwise import NUMBERS
from ptodbg.isa.units.compare import COMPARISONS, Comparison
from ptodbg.isa.units.convert import cast_as_in_c
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, A5, Pipe, lanes_of
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import (
    FLOATS,
    INT16,
    INT32,
    i1,
    i32,
    i64,
    integer,
    u8,
)
from ptodbg.numerics.integers import round_up
from ptodbg.program.types import Space


def _comparison_scratch(o: Any) -> Place:
    """a2a3 takes tmp's elements for bytes of mask, and puts the rest behind those."""
    size = prod(o.tmp.shape) + prod(o.src.shape) * i32.size + o.src.valid[0] * o.src.element.size
    return within_memory(o.tmp.pointer.window([size], element=u8))


def _check_whole_numbers(core: Core, *compared: Cells) -> None:
    for cells in compared:
        numbers = cells.numbers[~cells.undefined_array]
        if (other := numbers[(numbers < 0) | (numbers != np.rint(numbers))]).size:
            message = (
                f"a5 compares as unsigned integers, but {other[0]} is not one; ptodbg compares the numbers"
            )
            core.report("target-dependent", message, "Map the scores to unsigned integer keys first.")
            return


_HAZARDS: list[Hazard] = [
    Clobbers(
        "a byte for each element of tmp, then a 32-bit position for each of src and a threshold for each "
        "row, even past tmp's end",
        _comparison_scratch,
        on=A2A3,
    ),
    Apart("tmp", "src", "it numbers the positions there before it reads src", on=A2A3),
    ResetsMask(),
    Borrows(LIBRARY_EVENT, before="S→V V→S", on=A2A3, case="to number the positions on the scalar pipe,"),
]
_EQ_OR_GT = Rule("cmp_mode is eq or gt", lambda o: o.cmp_mode in ("eq", "gt"))
_ON_A2A3 = [
    element_in("src", (*FLOATS, *INT32)),
    Rule("integers are compared with eq", lambda o: o.src.element.is_float or o.cmp_mode == "eq"),
]


@instruction(
    "pto.tgather",
    "dst[i, :] = offset + each flat position where src[i, :] cmp_mode k_value; cdst[i] = how many",
    pipe=Pipe.V,
    rules=[
        located("src tmp dst cdst", Space.UB),
        row_major("src tmp dst cdst"),
        element_in("dst", INT32),
        same_element("dst cdst"),
        same_element("src k_value"),
        _EQ_OR_GT,
    ],
    a2a3=_ON_A2A3,
    a5=[element_in("src", NUMBERS)],
    segments="src dst cdst indices tmp k_value",
    hazards=_HAZARDS,
    note="a5's library gives each count in bytes, starts each row's positions at a whole register, and "
    "compares as unsigned integers, so other scores are target-dependent. The rest of dst's row stays.",
)
def _tgather_by_comparison(
    core: Core,
    src: Tile,
    k_value: Scalar,
    tmp: Scratch[Tile],
    *,
    dst: Out[Tile],
    cdst: Out[Tile],
    cmp_mode: Literal["eq", "ne", "lt", "le", "gt", "ge"] = "eq",
    offset: int = 0,
) -> None:
    _gather_positions(core, src, cast_as_in_c(k_value, src.element), dst, cdst, cmp_mode, offset)


@instruction(
    "pto.tgather.rows",
    "dst[i, :] = first + each flat position where src[i, :] cmp_mode k_values[i]; cdst[i] = how many",
    pipe=Pipe.V,
    rules=[
        located("src k_values dst cdst", Space.UB),
        element_in("dst", INT32),
        element_in("k_values", (*INT16, *INT32)),
        _EQ_OR_GT,
    ],
    a2a3=_ON_A2A3,
    a5=[element_in("src", NUMBERS)],
    hazards=_HAZARDS,
    note="TGATHER with a threshold for each row, and otherwise as pto.tgather by comparison. The thresholds "
    "are integers that lie side by side. a2a3 takes them to be as wide as the scores.",
)
def _tgather_by_rows(
    core: Core,
    src: Tile,
    k_values: Tile,
    tmp: Scratch[Tile],
    first: int,
    *,
    dst: Out[Tile],
    cdst: Out[Tile],
    cmp_mode: Comparison,
) -> None:
    held = integer(8 * src.element.size, signed=True) if core.target is A2A3 else k_values.element
    thresholds = core.read(k_values.pointer.window((src.valid[0], 1), element=held))
    _gather_positions(core, src, cast_as_in_c(thresholds, src.element), dst, cdst, cmp_mode, first)


def _gather_positions(
    core: Core, src: Tile, threshold: Cells, dst: Tile, cdst: Tile, cmp_mode: Comparison, offset: int
) -> None:
    if not all(src.valid):
        return
    (rows, cols), lanes = src.valid, lanes_of(src.element)
    scores = core.read(src)
    if core.target is A5:
        _check_whole_numbers(core, scores, threshold)
        stride, unit = round_up(cols, lanes), dst.element.size
    else:
        stride, unit = src.type.cols, 1
    hits = elementwise(COMPARISONS[cmp_mode], scores, threshold, to=i1)
    counts, starts = reduce(np.sum, hits, to=i64), offset + stride * np.arange(rows)[:, None]
    positions = along(lambda truths: starts + np.argsort(~truths, kind="stable"), hits, to=dst.element)
    found = np.where(counts.undefined_array, min(cols, dst.type.cols), counts.values)
    width = int(found.max())
    core.write(dst.window(rows, width).where(np.arange(width) < found), positions[:, :width])
    core.write(
        cdst.pointer.window((rows, 1)), elementwise(lambda count: count * unit, counts, to=cdst.element)
    )
