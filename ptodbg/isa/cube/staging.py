"""Matrices from GM into L1, cut into strips one block wide on the way."""

from __future__ import annotations

from ptodbg.isa.cube.registers import required
from ptodbg.isa.cube.rules import ONLY_A5, has_items, route
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, in_fields, same_element_size
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.cube.staging import SMALL_C0, Matrices, Order, into_fractals
from ptodbg.isa.units.dma import MAX_16_BITS, MAX_21_BITS, MAX_40_BITS
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.integers import bits
from ptodbg.program.types import Space


@instruction(
    "pto.mte_gm_l1_frac",
    "dst[g, n, d] in NZ = src[g, n, d] (nd2nz) or src[g, d, n] (dn2nz), with d padded by zeros to a block",
    pipe=Pipe.MTE2,
    rules=[
        *route(Space.GM, Space.L1),
        same_element_size("src dst"),
        has_items("shape", "n, d"),
        has_items("src_layout", "inner_stride", "inner_stride, outer_stride"),
        has_items("dst_group", "count, row_stride, strip_stride, group_stride"),
        has_items("ctrl", "l2_cache_ctrl, smallc0_en"),
        each("src_layout dst_group", "holds/hold nothing negative", lambda numbers: min(numbers) >= 0),
        each("dst_group", "has a count above 0", lambda group: group[0]),
        Rule("d is at most 4 with smallc0_en", lambda o: not o.ctrl[1] or o.shape[1] <= SMALL_C0),
        in_fields("shape", MAX_16_BITS, MAX_21_BITS),
        in_fields("src_layout", MAX_40_BITS, MAX_40_BITS),
        in_fields("dst_group", *[MAX_16_BITS] * 4),
    ],
    a2a3=[ONLY_A5],
    segments="src dst shape shape src_layout dst_group dst_group dst_group dst_group ctrl ctrl src_layout*",
    note="src_layout is in bytes, and dst_group's strides are in 32-byte blocks. "
    "With smallc0_en, rows are padded to 4 elements and packed together.",
)
def _mte_gm_l1_frac(
    core: Core,
    src: Address,
    dst: Out[Address],
    *,
    mode: Order,
    shape: tuple[int, ...],
    src_layout: tuple[int, ...],
    dst_group: tuple[int, ...],
    ctrl: tuple[int, ...],
) -> None:
    count, *dst_strides = dst_group
    matrices = Matrices(count, shape[0], shape[1], src_layout[0], (*src_layout, 0)[1], mode)
    into_fractals(core, pointer_of(src), pointer_of(dst), matrices, dst_strides, small_c0=bool(ctrl[1]))


def _raw(mode: Order, source: str) -> None:
    @instruction(
        f"pto.copy_gm_to_cbuf_multi_{mode}",
        f"dst[g, n, d] in NZ = {source}, placed as set_mte2_nz_para says",
        pipe=Pipe.MTE2,
        rules=[
            in_fields("n_value", MAX_16_BITS),
            in_fields("d_value", MAX_21_BITS),
            in_fields("loop1_src_stride loop4_src_stride", MAX_40_BITS),
        ],
        a2a3=[ONLY_A5],
        note="sid and l2_cache_ctrl are hints for the memory system.",
    )
    def _copy(
        core: Core,
        src: Pointer,
        dst: Out[Pointer],
        sid: int,
        loop1_src_stride: int,
        l2_cache_ctrl: int,
        n_value: int,
        d_value: int,
        loop4_src_stride: int,
        smallc0_en: bool,
    ) -> None:
        placement = required(core, "mte2_nz_para")
        _mte_gm_l1_frac(
            core,
            src,
            dst.cast(src.element),
            mode=mode,
            shape=(n_value, d_value),
            src_layout=(loop1_src_stride, loop4_src_stride),
            dst_group=tuple(bits(placement, lowest, 16) for lowest in range(0, 64, 16)),
            ctrl=(l2_cache_ctrl, smallc0_en),
        )


_raw("nd2nz", "src[g, n, d]")
_raw("dn2nz", "src[g, d, n]")
