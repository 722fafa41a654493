"""Fractals and their MX scales, from L1 into L0A and L0B.

Both memories hold their operand with K across: L0A has a row for each m, and L0B one for each n.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from ptodbg.isa.cube.rules import ONLY_A5, route
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import each, element_in, in_fields, same_element, same_element_size, within
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.cube.addressing import (
    FRACTAL_ROWS,
    aligned,
    fractal_width,
    scale_memory,
    scales_of,
)
from ptodbg.isa.units.cube.loads import MOST_STEPS, load_fractals, load_scales
from ptodbg.isa.units.dma import MAX_16_BITS
from ptodbg.isa.units.matmul import MX_GROUP, SCALE_RATIO
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.elements import FLOAT4, f8e8m0
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.types import Space

_STARTS = [
    Rule("start_row and start_col come together", lambda o: o.has("start_row") == o.has("start_col")),
    each("start_row start_col", "is/are not negative", lambda start: start >= 0),
]
_FIELDS = [
    within("m_start k_start", 0, MAX_16_BITS),
    within("m_step k_step", 1, MOST_STEPS),
    within("src_stride dst_stride", 1, MAX_16_BITS),
]
_FRAGMENT_FIELDS = [
    each("x_start y_start", "is/are not negative", lambda start: start >= 0),
    in_fields("x_start y_start src_stride dst_stride", MAX_16_BITS),
    in_fields("x_step y_step", MOST_STEPS),
]
_UNPACKED = each("src dst", "is/are not 4-bit", lambda type: type.element not in FLOAT4)
_PACKED = [element_in("src dst", FLOAT4), same_element("src dst"), within("transpose", 0, 1)]

_BY_FRACTAL = "dst = m_step×k_step fractals of src from [m_start, k_start], transposed if asked"
_BY_FRAGMENT = "x_step×y_step 32-byte fragments of src from [x_start, y_start]"
_STARTS_NOTE = (
    "start_row counts 16 rows and start_col 32 bytes, since the compiler passes them on as they are."
)


def _into(
    side: Literal["a", "b"], name: str, formula: str, *rules: Rule, note: str = ""
) -> Callable[[Body], Body]:
    """`name` has a gap for the side. An mte_ load has generic segments for both its forms."""
    space, sizes = (Space.L0A, "m k") if side == "a" else (Space.L0B, "k n")
    steps = "x_start y_start x_step y_step" if name.endswith("_mx") else "m_start k_start m_step k_step"
    segments = f"src dst {sizes} start_row start_col {steps} src_stride dst_stride"
    return instruction(
        f"pto.{name.format(side)}",
        formula,
        pipe=Pipe.MTE1,
        rules=[*route(Space.L1, space), same_element_size("src dst"), *rules],
        a2a3=[ONLY_A5],
        segments=segments if name.startswith("mte") else "",
        note=note,
    )


def _into_either(name: str, formula: str, *rules: Rule) -> Callable[[Body], Body]:
    return lambda body: _into("a", name, formula, *rules)(_into("b", name, formula, *rules)(body))


@_into_either("mte_l1_l0{}", _BY_FRACTAL, *_FIELDS)
@_into_either("load_cbuf_to_c{}", _BY_FRACTAL, _UNPACKED, *_FIELDS)
@_into_either("load_cbuf_to_c{}_s4", _BY_FRACTAL, *_PACKED, *_FIELDS)
def _load_fractals(
    core: Core,
    src: Address,
    dst: Out[Address],
    m_start: int,
    k_start: int,
    m_step: int,
    k_step: int,
    src_stride: int,
    dst_stride: int,
    transpose: bool = False,
) -> None:
    starts, steps = (m_start, k_start), (m_step, k_step)
    load_fractals(core, pointer_of(src), pointer_of(dst), starts, steps, (src_stride, dst_stride), transpose)


def _load_matrix(
    core: Core, src: Address, dst: Address, rows: int, k: int, m_start: int, k_start: int, transpose: bool
) -> None:
    """Derives the controls as the compiler does: src is taken to have just this shape, in whole fractals."""
    element = src.element
    width, across = fractal_width(element), k
    if transpose:
        square = max(FRACTAL_ROWS, width)
        rows, across = round_up(k, square), round_up(rows, square)
    m_step, k_step = ceil_div(rows, FRACTAL_ROWS), ceil_div(across, width)
    dst_stride = across // FRACTAL_ROWS if transpose else m_step
    k_start //= 2 if element.is_packed else 1
    if max(m_step, k_step) > MOST_STEPS:
        message = f"this loads {m_step}×{k_step} fractals, but the chip counts at most {MOST_STEPS} each way"
        core.report("constraint", message, "Load it in several parts.")
    _load_fractals(core, src, dst, m_start, k_start, m_step, k_step, m_step, dst_stride, transpose)


@_into(
    "a", "mte_l1_l0a", "dst = src, an m×k matrix in NZ, or k×m with transpose", *_STARTS, note=_STARTS_NOTE
)
def _load_left(
    core: Core,
    src: Address,
    dst: Out[Address],
    m: int,
    k: int,
    start_row: int | None = None,
    start_col: int | None = None,
    *,
    transpose: bool = False,
) -> None:
    _load_matrix(core, src, dst, m, k, start_row or 0, start_col or 0, transpose)


@_into(
    "b", "mte_l1_l0b", "dst = src, an n×k matrix in NZ, or k×n with transpose", *_STARTS, note=_STARTS_NOTE
)
def _load_right(
    core: Core,
    src: Address,
    dst: Out[Address],
    k: int,
    n: int,
    start_row: int | None = None,
    start_col: int | None = None,
    *,
    transpose: bool = False,
) -> None:
    _load_matrix(core, src, dst, n, k, start_row or 0, start_col or 0, transpose)


@_into_either("mte_l1_l0{}_mx", f"the scales of the operand at dst = {_BY_FRAGMENT}", *_FRAGMENT_FIELDS)
def _load_scale_fragments(
    core: Core,
    src: Address,
    dst: Out[Address],
    x_start: int,
    y_start: int,
    x_step: int,
    y_step: int,
    src_stride: int,
    dst_stride: int,
) -> None:
    scales = scales_of(core, aligned(core, dst, SCALE_RATIO), f8e8m0)
    load_scales(core, pointer_of(src), scales, x_start, y_start, x_step, y_step, src_stride, dst_stride)


@_into_either(
    "load_cbuf_to_c{}_mx", f"the scales of the operand at 16 * dst = {_BY_FRAGMENT}", *_FRAGMENT_FIELDS
)
def _load_scales_raw(
    core: Core,
    src: Pointer,
    dst: Out[Pointer],
    x_start: int,
    y_start: int,
    x_step: int,
    y_step: int,
    src_stride: int,
    dst_stride: int,
) -> None:
    scales = scale_memory(core, dst, f8e8m0, dst.offset)
    load_scales(core, pointer_of(src), scales, x_start, y_start, x_step, y_step, src_stride, dst_stride)


@_into("a", "mte_l1_l0a_mx", "the scales of the m×k operand at dst = src, one for each 32 of k", *_STARTS)
def _load_left_scales(
    core: Core,
    src: Address,
    dst: Out[Address],
    m: int,
    k: int,
    start_row: int | None = None,
    start_col: int | None = None,
) -> None:
    y_step = ceil_div(ceil_div(k, MX_GROUP) * src.element.size, 2)
    steps = (ceil_div(m, FRACTAL_ROWS), y_step, y_step, y_step)
    _load_scale_fragments(core, src, dst, start_row or 0, start_col or 0, *steps)


@_into("b", "mte_l1_l0b_mx", "the scales of the k×n operand at dst = src, one for each 32 of k", *_STARTS)
def _load_right_scales(
    core: Core,
    src: Address,
    dst: Out[Address],
    k: int,
    n: int,
    start_row: int | None = None,
    start_col: int | None = None,
) -> None:
    groups = ceil_div(k, MX_GROUP)
    stride = ceil_div(groups, 2)
    steps = (ceil_div(n, FRACTAL_ROWS), ceil_div(groups * src.element.size, 2), stride, stride)
    _load_scale_fragments(core, src, dst, start_row or 0, start_col or 0, *steps)
