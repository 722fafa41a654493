"""Choosing by a mask that has a byte or more for each element: Select, and DropOut."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    Tmp,
    call,
    in_whole_blocks,
    read,
    reused,
    scratch_on_a2a3,
    write,
)
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import ANY_FLOAT
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Governs, Out, Scalar
from ptodbg.isa.define.rules import element_in, within
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise, select, unpack_bits
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, i1
from ptodbg.numerics.integers import ceil_div


def _is_set(mask: Cells) -> Cells:
    return elementwise(lambda number: number != 0, mask, to=i1)


def _squeezed(o: Any, used: int) -> int:
    """a2a3 closes up the rows of a mask where they lie."""
    is_squeezed = o.core.target is A2A3 and o.info_mask_last_axis != used
    return o.info_first_axis * used if is_squeezed else 0


@call(
    "Select",
    "dst = src0 where mask is 0, else src1, where one of the two is a scalar",
    element_in("dst", FLOATS),
    in_whole_blocks("info_src_last_axis", "dst"),
    Rule(
        "a row of mask is no shorter than one of dst", lambda o: o.info_mask_last_axis >= o.info_src_last_axis
    ),
    hazards=[
        *scratch_on_a2a3("dst src0 src1 mask"),
        reused(
            "mask",
            lambda o: _squeezed(o, o.info_src_last_axis) if o.is_reuse_mask else 0,
            "on a2a3 with is_reuse_mask and longer rows",
        ),
    ],
)
def _select_by_bytes(
    core: Core,
    dst: Out[Pointer],
    src0: Pointer | Scalar,
    src1: Pointer | Scalar,
    mask: Governs[Pointer],
    tmp: Tmp,
    info_first_axis: int,
    info_src_last_axis: int,
    info_mask_last_axis: int,
    is_reuse_mask: bool,
) -> None:
    shape = info_first_axis, info_src_last_axis
    sides = (read(core, side, *shape) if isinstance(side, Pointer) else side for side in (src1, src0))
    write(
        core, dst, select(_is_set(read(core, mask, *shape, pitch=info_mask_last_axis)), *sides), in_place=True
    )


def _has_bits(mode: int, cols: int, mask_cols: int) -> bool:
    return mode > 2 if mode else mask_cols < cols


def _squeezed_by_drop_out(o: Any) -> int:
    cols = o.info_src_last_axis
    return _squeezed(o, ceil_div(cols, 8) if _has_bits(o.mode, cols, o.info_mask_last_axis) else cols)


@call(
    "DropOut",
    "dst = src / keep_prob where mask is set, else 0",
    within("mode", 0, 4),
    a2a3=[
        element_in("dst", FLOATS),
        Rule(
            "isInitBitMode is false for a mask of bits, since the call then counts on the program's CMPMASK",
            lambda o: (
                not (o.is_init_bit_mode and _has_bits(o.mode, o.info_src_last_axis, o.info_mask_last_axis))
            ),
            kind="unsupported",
        ),
    ],
    a5=[element_in("dst", ANY_FLOAT)],
    hazards=[
        *scratch_on_a2a3("dst src mask"),
        reused("mask", _squeezed_by_drop_out, "on a2a3 if its rows are padded"),
    ],
    note="Modes 1 and 2 have a byte an element, and 3 and 4 a bit. Mode 0 tells by the length of a row.",
)
def _drop_out(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    mask: Governs[Pointer],
    tmp: Tmp = None,
    *,
    keep_prob: Scalar,
    info_first_axis: int,
    info_src_last_axis: int,
    info_mask_last_axis: int,
    mode: int,
    is_init_bit_mode: bool,
) -> None:
    rows, cols = info_first_axis, info_src_last_axis
    pitch = None if mode in (2, 3) else info_mask_last_axis
    if _has_bits(mode, cols, info_mask_last_axis):
        is_kept = unpack_bits(read(core, mask, rows, ceil_div(cols, 8), pitch=pitch))[:, :cols]
    else:
        is_kept = _is_set(read(core, mask, rows, cols, pitch=pitch))
    scaled = elementwise(
        np.multiply, read(core, src, rows, cols), convert(elementwise(np.reciprocal, keep_prob), dst.element)
    )
    write(core, dst, select(is_kept, scaled, Cells.of(0, dst.element)), in_place=True)


for _sources in ("src0, __as<T> src1", "__as<T> src0, src1"):
    _template = "typename T, typename U, bool isReuseMask = true"
    _parameters = f"dst, {_sources}, mask:U, tmp, const SelectWithBytesMaskShapeInfo& info"
    declare_call("Select", _template, _parameters)
    declare_call(
        "SelectWithBytesMask",
        _template,
        _parameters,
        "Select<T, U, isReuseMask>(dst, src0, src1, mask, tmp, info);",
    )
declare_call(
    "DropOut",
    "typename T, bool isInitBitMode = false, uint32_t mode = 0",
    "dst, src, mask:uint8_t, tmp?, float keepProb, const DropOutShapeInfo& info",
)
for _name in ("SelectWithBytesMaskShapeInfo", "DropOutShapeInfo"):
    declare("AscendC", f"struct {_name} {{ uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0; }};")
