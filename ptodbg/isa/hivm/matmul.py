"""Matrix products: from L1 into the accumulator, out of it again, and all the way from global memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, Literal, NamedTuple, TypeAlias

from ptodbg.isa.builtin.shaped import Shaped, deliver
from ptodbg.isa.define.hazards import Borrows
from ptodbg.isa.define.operands import InOut, Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import poisoned
from ptodbg.isa.hivm.factors import (
    NO_EVENT,
    factor,
    flags,
    is_in_nz,
    leading,
    product_sizes,
    require_matrices,
    sides,
    whole_sizes,
    with_ranks,
)
from ptodbg.isa.hivm.fractals import FRACTAL_ROWS, extent, is_fractal, read_corner, swapped, write_corner
from ptodbg.isa.hivm.library import LIBRARY_EVENT
from ptodbg.isa.units.fixpipe import drain, held_scale, shared_out
from ptodbg.isa.units.matmul import product
from ptodbg.isa.units.sync.flags import hand_over
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Channel, Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, A5, Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import f32, i4, i32
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space

UnitFlag: TypeAlias = Literal["DISABLED", "RESERVED", "ENABLED_WITHOUT_UPDATE", "ENABLED_WITH_UPDATE"]

_FALLBACK = "whether flags stand in for the unit flag"
_UNIT_FLAG = "With a unit flag, the hardware orders it against the other user of the accumulator."


class _Events(NamedTuple):
    """`sync_related_args`: the ids of the flags that the op itself waits for and sets."""

    a_loaded: int = NO_EVENT
    b_loaded: int = NO_EVENT
    a_free: int = NO_EVENT
    b_free: int = NO_EVENT
    iteration: int = NO_EVENT
    ping_free: int = NO_EVENT
    pong_free: int = NO_EVENT

    def loaded(self, core: Core) -> list[Channel]:
        return flags(core, Pipe.MTE2, Pipe.MTE1, self.a_loaded, self.b_loaded)

    def l1_free(self, core: Core) -> list[Channel]:
        return flags(core, Pipe.MTE1, Pipe.MTE2, self.a_free, self.b_free)

    def l0_free(self, core: Core) -> list[Channel]:
        """Borrowed and given back. The library for a5 does not look at these ids."""
        return [] if core.target is A5 else flags(core, Pipe.M, Pipe.MTE1, self.ping_free, self.pong_free)


def _mmad_needs(core: Core, o: Any) -> list[Need]:
    events = _Events(*o.sync_related_args[: len(_Events._fields)])
    return [Need(channel, Pipe.MTE1) for channel in events.l0_free(core) + events.loaded(core)]


def _unit_flag(modes: Sequence[UnitFlag], conditions: Sequence[bool]) -> UnitFlag | None:
    """The first mode whose condition holds, if it enables the flag."""
    chosen: UnitFlag = next(iter(compress(modes, conditions) if conditions else modes), "DISABLED")
    return chosen if chosen.startswith("ENABLED") else None


class _Fallback(NamedTuple):
    """A unit flag cannot cover a product that leaves part of c unwritten. Plain flags stand in."""

    before: bool = False
    """As the last product found it."""
    now: bool = False

    @classmethod
    def of(cls, core: Core) -> _Fallback:
        fallback: _Fallback = core.state.get(_FALLBACK, cls())
        return fallback


def _leaves_part_of(core: Core, c: Cells | View, m: int, n: int, size: int) -> bool:
    """`size` is that of the factors' elements, by which a2a3's library may round n up."""
    if not (isinstance(c, View) and is_fractal(c)):
        return False
    if core.target is A5:
        return (m, n) != sides(c)
    return round_up(n, {1: 2 * FRACTAL_ROWS, 4: FRACTAL_ROWS}.get(size, 1)) < sides(c)[1]


def _without_l0_event(event: int, name: str) -> Borrows:
    def applies(o: Any) -> bool:
        events = _Events(*o.sync_related_args[: len(_Events._fields)])
        return isinstance(o.c, View) and getattr(events, f"{name}_free") == NO_EVENT

    case = f"if sync_related_args has no id for L0's {name} buffer,"
    return Borrows(event, before="M→MTE1", on=A2A3, when=applies, case=case)


def _in_place_of_unit_flag(route: str, applies: Callable[[_Fallback], bool]) -> Borrows:
    return Borrows(
        LIBRARY_EVENT,
        before=route,
        when=lambda o: _unit_flag(o.unit_flag_mode, o.unit_flag_cond) and applies(_Fallback.of(o.core)),
        case="with a unit flag, after a product that left part of the accumulator unwritten,",
    )


def _mmad(
    core: Core,
    a: Shaped,
    b: Shaped,
    init_condition: bool,
    real_m: int,
    real_k: int,
    real_n: int,
    per_channel_bias: Shaped | None = None,
    *,
    c: InOut[Shaped],
    sync_related_args: tuple[int, ...] = (),
    a_transpose: bool = False,
    b_transpose: bool = False,
    enable_hf32: bool = False,
    enable_i4: bool = False,
    unit_flag_mode: tuple[UnitFlag, ...] = (),
    unit_flag_cond: tuple[bool, ...] = (),
) -> Cells | None:
    events = _Events(*sync_related_args[: len(_Events._fields)])
    a_transpose, b_transpose = (
        a_transpose and not is_in_nz(core, "a"),
        b_transpose and not is_in_nz(core, "b"),
    )
    require_matrices(core, a, b, c)
    m, k, n = product_sizes(core, sides(a, a_transpose), sides(b, b_transpose), c, real_m, real_k, real_n)
    with core.on(Pipe.MTE1):
        left, right = factor(core, a, m, k, a_transpose), factor(core, b, k, n, b_transpose)
        bias = leading(core, per_channel_bias, n) if per_channel_bias and init_condition else None
        for channel in events.l1_free(core):
            core.signal(channel)
    hand_over(core, Pipe.MTE1, Pipe.M)
    if mode := _unit_flag(unit_flag_mode, unit_flag_cond):
        hand_over(core, Pipe.FIX, Pipe.M)
        falls_back = mode == "ENABLED_WITH_UPDATE" and _leaves_part_of(
            core, c, real_m, real_n, a.element.size
        )
        core.state[_FALLBACK] = _Fallback(_Fallback.of(core).now, falls_back)
    tf32 = Rounding.NEAREST_EVEN if enable_hf32 else None
    addend = bias if init_condition else read_corner(core, c, (*extent(c)[:-2], m, n))
    result = write_corner(core, c, product(left, right, c.element, addend, tf32=tf32))
    core.barrier()
    for channel in events.l0_free(core):
        core.signal(channel)
    return result


for _name, _rank in (("mmadL1", 2), ("batchMmadL1", 3)):
    instruction(
        f"hivm.hir.{_name}",
        "c = a @ b + (per_channel_bias or 0 if init_condition else c), over real_m × real_k × real_n",
        traits=[Trait.HOST_ROUNDED],
        pipe=Pipe.M,
        also_on=[Pipe.MTE1],
        rules=[
            with_ranks(_rank),
            Rule("its operands are not 4-bit pairs", lambda o: not o.enable_i4, kind="unsupported"),
        ],
        waits=_mmad_needs,
        hazards=[
            Borrows(LIBRARY_EVENT, after="MTE1→M", on=A2A3),
            Borrows(0, after="MTE1→M", on=A5),
            _without_l0_event(0, "ping"),
            _without_l0_event(1, "pong"),
            _in_place_of_unit_flag("FIX→M", lambda fallback: fallback.before),
        ],
        ignores=(MARKS, "unit_flag_group_id"),
        segments="a b init_condition real_m real_k real_n c "
        "sync_related_args unit_flag_cond per_channel_bias",
        note="Sizes of 0, 0, 0 stand for the whole operands until the compiler puts them in fractals; then "
        "any 0 computes nothing, but still waits and signals. It computes whole fractals, and on a2a3 all "
        "of c's rows. As in the device library, the bias counts only with init_condition; the prose always "
        "adds it. MTE1 reads a and b: it waits for MTE2 on the first two sync_related_args, and signals "
        f"back on the next two. {_UNIT_FLAG}",
    )(_mmad)


_SPLIT_AXES = {"ROW_SPLIT": -2, "COLUMN_SPLIT": -1}


def _without_slope(core: Core, cells: Cells, scale: Cells | None) -> Cells:
    """The chip takes the slope from a register or a table, which neither HIVM nor its library sets."""
    negative = (drain(cells, f32, scale).numbers < 0) & ~cells.undefined_array
    if negative.any():
        message = (
            f"pre_relu multiplies {negative.sum()} negative elements by a slope that nothing has set, "
            "so they are undefined"
        )
        core.report("uninitialized", message, "HIVM has no operand for it: apply the slope with vector ops.")
    return poisoned(cells, negative)


@instruction(
    "hivm.hir.fixpipe",
    "dst = pre_relu(src × quant_scale), narrowed to dst's type and laid out as dma_mode says",
    pipe=Pipe.FIX,
    rules=[
        each("src dst", "is/are not i4, which its library lacks", lambda t: t.element is not i4, at_run=True),
        Rule(
            "only a plain matrix is shared out between the vector cores",
            lambda o: o.dual_dst_mode == "NO_DUAL" or (o.dst.rank == 2 and o.dma_mode != "nz2dn"),
            kind="unsupported",
        ),
        Rule(
            "a dst that stays in fractals has the rank of src",
            lambda o: o.dma_mode != "normal" or o.enable_nz2nd or o.dst.rank >= o.src.rank,
            kind="unsupported",
        ),
    ],
    a2a3=[
        Rule("dma_mode is not nz2dn", lambda o: o.dma_mode != "nz2dn", at_run=True),
        Rule("dual_dst_mode is NO_DUAL", lambda o: o.dual_dst_mode == "NO_DUAL", at_run=True),
        Rule("dst is not in UB", lambda o: getattr(o.dst, "space", None) is not Space.UB, at_run=True),
    ],
    ignores=(MARKS, "channel_split", "c0_pad_en", "unit_flag_group_id"),
    hazards=[_in_place_of_unit_flag("M→FIX", lambda fallback: fallback.now)],
    segments="src dst unit_flag_cond quant_scale",
    note="With a dual_dst_mode, each vector core's dst gets one half. quant_scale keeps 10 bits of its "
    "mantissa, and applies only with S322I8 or QF322F32_PRE. LEAKY_RELU and P_RELU leave negative elements "
    "undefined, since nothing sets their slope. " + _UNIT_FLAG,
)
def _fixpipe(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    dma_mode: Literal["nz2nd", "nz2dn", "normal"] = "normal",
    enable_nz2nd: bool = False,
    dual_dst_mode: Literal["NO_DUAL", "ROW_SPLIT", "COLUMN_SPLIT"] = "NO_DUAL",
    sub_block_idx: Literal["sub_block_0", "sub_block_1"] = "sub_block_0",
    pre_quant: Literal["NO_QUANT", "F322F16", "F322BF16", "S322I8", "QF322F32_PRE"] = "NO_QUANT",
    pre_relu: Literal["NO_RELU", "NORMAL_RELU", "LEAKY_RELU", "P_RELU"] = "NO_RELU",
    quant_scale: Scalar | None = None,
    unit_flag_mode: tuple[UnitFlag, ...] = (),
    unit_flag_cond: tuple[bool, ...] = (),
) -> Cells | None:
    if _unit_flag(unit_flag_mode, unit_flag_cond):
        hand_over(core, Pipe.M, Pipe.FIX)
    sizes = list(extent(dst))
    if dual_dst_mode in _SPLIT_AXES:
        sizes[_SPLIT_AXES[dual_dst_mode]] *= 2
    elif is_fractal(dst):
        sizes = list(map(min, sizes, extent(src)))
    if dma_mode == "nz2dn":
        cells = swapped(read_corner(core, src, [*sizes[:-2], *sizes[:-3:-1]]))
    else:
        cells = read_corner(core, src, sizes)
    scale = held_scale(quant_scale) if quant_scale and pre_quant in ("S322I8", "QF322F32_PRE") else None
    if pre_relu in ("LEAKY_RELU", "P_RELU"):
        cells = _without_slope(core, cells, scale)
    cells = drain(cells, dst.element, scale, relu=pre_relu == "NORMAL_RELU")
    if dual_dst_mode == "NO_DUAL":
        shares = {int(sub_block_idx == "sub_block_1"): cells}
    else:
        shares = shared_out(
            cells, "dual_mode_split_m" if dual_dst_mode == "ROW_SPLIT" else "dual_mode_split_n"
        )
    if not (isinstance(dst, View) and dst.space is Space.UB):
        if len(shares) > 1:
            raise Fault("unsupported", "ptodbg models a dual_dst_mode only for a dst that is a memref in UB")
        return write_corner(core, dst, cells)
    for subblock, share in shares.items():
        buffer = core.counterpart(dst.buffer, subblock)
        write_corner(core, dst if buffer is dst.buffer else replace(dst, buffer=buffer), share)
    return None


def _matmul(
    core: Core,
    a: Shaped,
    b: Shaped,
    *,
    c: Out[Shaped],
    bias: Shaped | None = None,
    descale: Shaped | None = None,
    a_transpose: bool = False,
    b_transpose: bool = False,
    descale_mode: Literal["DescaleNull", "DescalePerChannel", "DescalePerTensor"] | None = None,
    post_vector_func: str | None = None,
) -> Cells | None:
    m, k, n = whole_sizes(sides(a, a_transpose), sides(b, b_transpose))
    left, right = factor(core, a, m, k, a_transpose), factor(core, b, k, n, b_transpose)
    result = product(
        left, right, f32 if a.element.is_float else i32, leading(core, bias, n) if bias else None
    )
    if descale and descale_mode != "DescaleNull":
        is_one = descale_mode == "DescalePerTensor" or descale.shape == (1,)
        result = drain(result, c.element, leading(core, descale, 1 if is_one else n))
    hand_over(core, Pipe.MTE2, Pipe.MTE3)
    with core.on(Pipe.MTE3):
        return deliver(core, c, drain(result, c.element))


_TILING = "block_sizes process_sizes swizzle_offset swizzle_direction epilogue_p_tiles"

for _name, _inputs in (
    ("matmul", "tiling_params"),
    ("mix_matmul", "post_vector_func_ins workspace_ins tiling_params comm_params"),
):
    instruction(
        f"hivm.hir.{_name}",
        "c = descale × (a @ b + bias)",
        traits=[Trait.HOST_ROUNDED],
        pipe=Pipe.MTE2,
        also_on=[Pipe.MTE3],
        rules=[
            each("a b c", "has/have rank 2", lambda type: type.rank == 2),
            Rule(
                "no vector function is fused in", lambda o: not o.has("post_vector_func"), kind="unsupported"
            ),
        ],
        ignores=(MARKS, "tiling_params", "workspace_ins", *_TILING.split()),
        segments=f"a b {_inputs} bias descale {_TILING} c",
        note="Each block computes all of c here, where the device shares the work out.",
    )(_matmul)
