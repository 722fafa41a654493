"""Out of L0C: Fixpipe, which is given everything, and DataCopy, which takes the rest from registers."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ptodbg.isa.ascendc.cube.calls import check_reach, declare_params, is_left_out, require_in
from ptodbg.isa.ascendc.cube.mmad import UNIT_FLAG, UNIT_FLAG_NOTE
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, in_fields, within
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.cube.addressing import FRACTAL_ROWS, aligned, grid
from ptodbg.isa.units.cube.writeback import QUANT_MODES, Arithmetic, Order, Quant, Sharing, Walk, write_back
from ptodbg.isa.units.matmul import LONGEST_SIDE
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, A5, BLOCK_BYTES, Pipe, Target
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import f32, i32, u64
from ptodbg.program.findings import Fault, either
from ptodbg.program.types import Space

_ORDERS: tuple[Order, ...] = ("nz2nz", "nz2nd", "nz2dn")
_SHARINGS: dict[int, Sharing] = {1: "split_m", 2: "split_n"}
_MODES: dict[int, str | None] = dict(enumerate([None, *QUANT_MODES]))
_ON_A2A3 = (
    None,
    "f32_f16",
    "f32_bf16",
    *(mode for mode in QUANT_MODES if mode.startswith(("req8", "deqf16", "qf322b8"))),
)
_SCALAR_MODES = sum(
    1 << code for code, quant in enumerate(QUANT_MODES.values(), 1) if quant.payload == "scalar"
)
_MOST_ND_ROWS_A2A3 = 8192
_TABLE_ALIGNMENT = 128

_SETTERS = {
    "nd_repeats": "SetFixpipeNz2ndFlag",
    "quant_word": "SetFixpipePreQuantFlag",
    "quant_table": "SetFixPipeConfig",
    "dn_row_stride": "asc_set_l0c2gm_channel_para",
}


def _register(core: Core, name: str) -> Any:
    if name not in core.control:
        message = f"{core.step.instruction.op.name} depends on a register that was never set"
        raise Fault("uninitialized", message, f"Call {_SETTERS[name]} before it.")
    return core.control[name]


@instruction(
    "SetFixpipeNz2ndFlag",
    "a copy from L0C to ND takes nd_num matrices, src_nd_stride and dst_nd_stride apart",
    note="src_nd_stride counts 16×16 fractals on a2a3, and rows of 16 on a5. dst_nd_stride counts elements.",
)
def _set_repeats(core: Core, nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    rows = FRACTAL_ROWS if core.target is A2A3 else 1
    core.control["nd_repeats"] = (nd_num, src_nd_stride * rows, dst_nd_stride)


@instruction(
    "SetFixpipePreQuantFlag", "a scalar quantisation mode takes its scale, offset and sign from config"
)
def _set_quant_word(core: Core, config: int) -> None:
    core.control["quant_word"] = Cells.of(u64.wrap(config), u64)


@instruction(
    "SetFixPipeConfig",
    "a vector quantisation mode takes a word for each column from quant_pre, in FB",
    note="isUnitFlag changes nothing here, since the unit flags themselves are not followed.",
    ignores=["isUnitFlag"],
)
def _set_quant_table(core: Core, quant_pre: Pointer) -> None:
    if quant_pre.space is not Space.L0C:  # That stands for no table, where only the unit flags are meant.
        require_in(core, "quant_pre", quant_pre, Space.SCALING)
        core.control["quant_table"] = aligned(core, quant_pre, _TABLE_ALIGNMENT)


@instruction("SetChannelPara", "a copy from L0C to DN takes rows that lie src_nz_c0_stride apart")
def _set_row_stride(core: Core, src_nz_c0_stride: int) -> None:
    core.control["dn_row_stride"] = src_nz_c0_stride


_FIELDS = declare_params(
    "__Drain",
    """uint16_t nSize = 0, mSize = 0, srcStride = 0; uint32_t dstStride = 0; uint64_t quantPre = 0;
    uint8_t reluPre = 0, unitFlag = 0; bool channelSplit = false; uint8_t format = 0, dualDstCtl = 0;
    bool subBlockId = false;""",
    "*",
    "nSize mSize srcStride dstStride quantPre reluPre unitFlag channelSplit format",
)


def _is_plain(o: Operands) -> bool:
    return not o.quant_pre and not o.relu_pre and _ORDERS[o.format] != "nz2dn"


_RULES = [
    element_in("src", (f32, i32)),
    in_fields("n_size", LONGEST_SIDE),
    UNIT_FLAG,
    within("dual_dst_ctl", 0, 2, at_run=True),
    Rule(
        "relu_pre is 0 or 1: ptodbg models no leaky ReLU here", lambda o: o.relu_pre < 2, kind="unsupported"
    ),
    Rule("dst_stride is not 0", lambda o: o.dst_stride or not (o.m_size and o.n_size), at_run=True),
    Rule(
        "n_size is a multiple of 16 for NZ, or of 8 with channel_split",
        lambda o: _ORDERS[o.format] != "nz2nz" or o.n_size % (8 if o.channel_split else FRACTAL_ROWS) == 0,
        at_run=True,
    ),
    Rule(
        "channel_split takes f32 to f32 in NZ, without a unit_flag",
        lambda o: (
            not o.channel_split
            or (o.src.element is o.dst.element is f32 and _ORDERS[o.format] == "nz2nz" and not o.unit_flag)
        ),
        at_run=True,
    ),
    Rule(
        "two destinations take no quantisation, ReLU or DN",
        lambda o: not o.dual_dst_ctl or _is_plain(o),
        at_run=True,
    ),
    Rule("m_size is even when it is split", lambda o: o.dual_dst_ctl != 1 or o.m_size % 2 == 0, at_run=True),
    Rule(
        "n_size is a multiple of 32 when it is split",
        lambda o: o.dual_dst_ctl != 2 or o.n_size % 32 == 0,
        at_run=True,
    ),
]
_RULES_ON_A2A3 = [
    Rule(
        "the format is NZ or ROW_MAJOR, since COLUMN_MAJOR came with a5",
        lambda o: _ORDERS[o.format] != "nz2dn",
    ),
    Rule(
        f"m_size is at most {_MOST_ND_ROWS_A2A3} for ND",
        lambda o: _ORDERS[o.format] != "nz2nd" or o.m_size <= _MOST_ND_ROWS_A2A3,
        at_run=True,
    ),
]


def _quant(core: Core, code: int, dst: Pointer, src: Pointer) -> tuple[str | None, Quant]:
    if code not in _MODES or (core.target is A2A3 and _MODES[code] not in _ON_A2A3):
        raise Fault("unsupported", f"on {core.target}, ptodbg does not model the quantisation mode {code}")
    mode = _MODES[code]
    quant = QUANT_MODES[mode] if mode else Quant(src.element, (src.element,))
    if src.element is not quant.source or dst.element not in quant.destinations:
        does = f"takes {quant.source} to {either(quant.destinations)}" if mode else "is NoQuant"
        message = f"quantPre {does}, but src holds {src.element} and dst {dst.element}"
        raise Fault(
            "constraint", message, "The mode is never derived from the types: set quantPre to suit them."
        )
    return mode, quant


def _row_stride(core: Core, order: Order, unit_flag: int) -> int:
    stride: int = _register(core, "dn_row_stride") if order == "nz2dn" else 1
    if not stride or (unit_flag and stride != 1):
        raise Fault(
            "constraint", f"srcNzC0Stride is {stride}. It may not be 0, and must be 1 with a unit flag"
        )
    return stride


def _words_from_l1(core: Core, workspace: Pointer, count: int) -> Cells:
    """The library takes them through the start of FB."""
    require_in(core, "workspace", workspace, Space.L1)
    words = core.read(grid(aligned(core, workspace).cast(u64), (count, u64.size)))
    table = Pointer(core.memory(Space.SCALING), u64)
    core.clobber(table.window((min(count, table.buffer.size // u64.size),)))
    core.control["quant_table"] = table
    core.barrier()
    return words


def _require_route(core: Core, dst: Pointer, is_to_ub: bool) -> None:
    """a5's library takes the memory from the config, and only the address from the tensor."""
    written = Space.UB if is_to_ub else Space.L1
    if dst.space is not written:
        name = core.step.name_in("dst")
        message = (
            f"{name} is in {dst.space}, but its FixpipeConfig makes Fixpipe write that address of {written}"
        )
        raise Fault("constraint", message, f"Give it a config whose isToUB is {str(not is_to_ub).lower()}.")


def _record(name: str, strides: str, *nz_in_blocks_on: Target) -> None:
    @instruction(
        name,
        "dst[i, j] = src[i, j] for i < m_size, j < n_size, out of L0C through quant_pre and relu_pre",
        pipe=Pipe.FIX,
        rules=_RULES,
        a2a3=_RULES_ON_A2A3,
        aliases=_FIELDS,
        note="format is 0 for NZ, 1 for ND and 2 for DN. src_stride counts rows of 16 accumulators, and "
        f"dst_stride elements, {strides}. A scale keeps 10 bits of its mantissa. {UNIT_FLAG_NOTE}",
    )
    def _drain(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        n_size: int,
        m_size: int,
        src_stride: int,
        dst_stride: int,
        quant_pre: int,
        relu_pre: int,
        unit_flag: int,
        channel_split: bool,
        format: int,
        dual_dst_ctl: int,
        sub_block_id: bool,
        workspace: Pointer | None = None,
        is_to_ub: bool | None = None,
    ) -> None:
        require_in(core, "src", src, Space.L0C)
        require_in(core, "dst", dst, Space.GM, Space.L1, *([] if core.target is A2A3 else [Space.UB]))
        if is_left_out(core):
            return
        if is_to_ub is not None:
            _require_route(core, dst, is_to_ub)
        (mode, quant), order = _quant(core, quant_pre, dst, src), _ORDERS[format]
        if core.target is A2A3 and dst.space is Space.L1 and mode is None:
            raise Fault("constraint", "a2a3 cannot move 32-bit results into L1", "Narrow them with quantPre.")
        if workspace and quant.payload != "vec":
            message = "given a tensor of scales and a quantPre that takes none, the library moves nothing"
            raise Fault("constraint", message, "Use a mode that begins with V, or leave the tensor out.")
        walk = Walk(m_size, n_size, src_stride, dst_stride, order, _row_stride(core, order, unit_flag))
        if order != "nz2nz":
            walk = replace(walk, repeats=_register(core, "nd_repeats"))
        else:
            unit = BLOCK_BYTES // dst.element.size if core.target in nz_in_blocks_on else 1
            walk = replace(
                walk, dst_stride=dst_stride * unit, splits_channels=channel_split and dst.space is Space.GM
            )
        if not (m_size and n_size and walk.repeats[0]):
            return
        scales = None
        if workspace:
            scales = _words_from_l1(core, workspace, n_size)
        elif quant.payload != "none":
            scales = _register(core, "quant_table" if quant.payload == "vec" else "quant_word")
        start, arithmetic = (
            aligned(core, src, FRACTAL_ROWS * src.element.size),
            Arithmetic(mode, scales, bool(relu_pre)),
        )
        subblocks = _SHARINGS.get(dual_dst_ctl, int(sub_block_id))
        write_back(core, start, dst, walk, arithmetic, unit_flag=bool(unit_flag), subblocks=subblocks)
        check_reach(core, dst, is_write=True)


_record("Fixpipe", "but for NZ on a2a3 32-byte blocks", A2A3)
_record("DataCopy", "but for NZ 32-byte blocks", A2A3, A5)

_SIZES = "uint16_t nSize = 0, mSize = 0, srcStride = 0; uint32_t dstStride = 0;"
_V220 = "nSize mSize srcStride dstStride reluEn quantPre deqScalar ndNum srcNdStride dstNdStride unitFlag"
declare_params(
    "FixpipeParamsV220",
    f"""{_SIZES} bool reluEn = false; QuantMode_t quantPre = NoQuant; uint64_t deqScalar;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0; uint8_t unitFlag = 0;
    bool isChannelSplit = false;""",
    "nSize mSize srcStride dstStride reluEn",
    _V220,
    "*",
)
declare_params("Nz2NdParams", "uint16_t ndNum = 1, srcNdStride = 0; uint32_t dstNdStride = 0;", "*")
declare_params(
    "Nz2DnParams",
    "uint16_t dnNum = 1, srcNzMatrixStride = 0; uint32_t dstDnMatrixStride = 0; uint16_t srcNzC0Stride = 0;",
    "*",
)
declare_params(
    "FixpipeParamsArch3510",
    f"""{_SIZES} QuantMode_t quantPre = NoQuant; uint64_t deqScalar; bool reluEn = false;
    uint8_t unitFlag = 0, dualDstCtl = 0; bool subBlockId = false; __Transform<format> params{{}};
    bool isChannelSplit = false;""",
    "nSize mSize srcStride dstStride",
    template="template <CO2Layout format = CO2Layout::ROW_MAJOR> ",
)
declare_params(
    "DataCopyCO12DstParams",
    f"""{_SIZES} uint8_t sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
    QuantMode_t quantPre = NoQuant; uint8_t reluPre = 0; bool channelSplit = false, nz2ndEn = false;""",
    "nSize mSize dstStride srcStride quantPre reluPre channelSplit nz2ndEn",
)
_DESTINATIONS = {
    "GlobalTensor": ("config.format", "false"),
    # a2a3's library always leaves NZ in L1.
    "LocalTensor": ("__is_a2a3 ? CO2Layout::NZ : config.format", "!__is_same(P, FixpipeParamsV220)"),
}
"""The format of each, and when the config chooses between L1 and UB."""
declare(
    "AscendC",
    """
enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
    CO2Layout format;
    bool isToUB;
    constexpr FixpipeConfig(CO2Layout format, bool isToUB = false) : format(format), isToUB(isToUB) {}
};
constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};
template <CO2Layout format> using __Transform = std::conditional_t<format == CO2Layout::NZ, uint8_t,
    std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>;
template <CO2Layout format = CO2Layout::ROW_MAJOR> using FixpipeParamsC310 = FixpipeParamsArch3510<format>;
using FixpipeParamsM300 = FixpipeParamsV220;
void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride);
void _SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride);
void SetFixpipePreQuantFlag(uint64_t config);
void _SetFixpipePreQuantFlag(uint64_t config);
void _SetChannelPara(uint16_t srcNzC0Stride);
template <typename T> void _SetFixPipeConfig(T* quantPre, bool isUnitFlag);
template <typename T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false) {
    if constexpr (setRelu) __unmodelled("a table of ReLU slopes in SetFixPipeConfig");
    else _SetFixPipeConfig(preData._, isUnitFlag);
}
template <typename T>
void SetFixPipeConfig(
    const LocalTensor<T>& reluPre, const LocalTensor<T>& quantPre, bool isUnitFlag = false) {
    _SetFixPipeConfig(quantPre._, isUnitFlag);
}
template <typename D, typename S> void _Fixpipe(D* dst, S* src, const __Drain& params);
template <typename D, typename S, typename W>
void _Fixpipe(D* dst, S* src, const __Drain& params, W* workspace);
template <bool isToUb, typename D, typename S> void _Fixpipe(D* dst, S* src, const __Drain& params);
template <bool isToUb, typename D, typename S, typename W>
void _Fixpipe(D* dst, S* src, const __Drain& params, W* workspace);
template <CO2Layout format> __Drain __Prepared(const FixpipeParamsV220& p) {
    if constexpr (format != CO2Layout::NZ) SetFixpipeNz2ndFlag(p.ndNum, p.srcNdStride, p.dstNdStride);
    return {p.nSize, p.mSize, p.srcStride, p.dstStride, (uint64_t)p.quantPre, p.reluEn, p.unitFlag,
        p.isChannelSplit, (uint8_t)format};
}
template <CO2Layout format> __Drain __Prepared(const FixpipeParamsArch3510<format>& p) {
    if constexpr (format == CO2Layout::ROW_MAJOR) {
        SetFixpipeNz2ndFlag(p.params.ndNum, p.params.srcNdStride, p.params.dstNdStride);
    } else if constexpr (format == CO2Layout::COLUMN_MAJOR) {
        SetFixpipeNz2ndFlag(p.params.dnNum, p.params.srcNzMatrixStride, p.params.dstDnMatrixStride);
        _SetChannelPara(p.params.srcNzC0Stride);
    }
    return {p.nSize, p.mSize, p.srcStride, p.dstStride, (uint64_t)p.quantPre, p.reluEn, p.unitFlag,
        p.isChannelSplit, (uint8_t)format, p.dualDstCtl, p.subBlockId};
}
__Drain __Prepared(const DataCopyCO12DstParams& p) {
    if (p.clipReluPre || p.eltWiseOp) __unmodelled("clipReluPre or eltWiseOp, which are for other chips");
    return {p.nSize, p.mSize, p.srcStride, p.dstStride, (uint64_t)p.quantPre, p.reluPre, p.unitFlag,
        p.channelSplit, p.nz2ndEn};
}
"""
    + "".join(
        f"""
template <typename T, typename U>
void DataCopy(const {tensor}<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& p) {{
    _DataCopy(dst._, src._, __Prepared(p));
}}
template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename P = FixpipeParamsV220>
void Fixpipe(const {tensor}<T>& dst, const LocalTensor<U>& src, const P& p) {{
    if ({_SCALAR_MODES}ul >> p.quantPre & 1) SetFixpipePreQuantFlag(p.deqScalar);
    __Drain drain = __Prepared<{format}>(p);
    pipe_barrier(PIPE_FIX);
    if constexpr ({is_routed}) _Fixpipe<config.isToUB>(dst._, src._, drain);
    else _Fixpipe(dst._, src._, drain);
}}
template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename S = uint64_t,
    typename P = FixpipeParamsV220>
void Fixpipe(
    const {tensor}<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace, const P& p) {{
    __Drain drain = __Prepared<{format}>(p);
    if constexpr ({is_routed}) _Fixpipe<config.isToUB>(dst._, src._, drain, cbufWorkspace._);
    else _Fixpipe(dst._, src._, drain, cbufWorkspace._);
}}
"""
        for tensor, (format, is_routed) in _DESTINATIONS.items()
    ),
)
