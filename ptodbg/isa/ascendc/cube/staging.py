"""The calls that fill L1: DataCopy from ND or DN into NZ, and Fill."""

from __future__ import annotations

from ptodbg.isa.ascendc.cube.calls import check_reach, declare_params, is_left_out, require_in
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, each, in_fields
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.cube.addressing import FRACTAL_BYTES, aligned
from ptodbg.isa.units.cube.staging import SMALL_C0, Matrices, Order, into_fractals, runs
from ptodbg.isa.units.dma import MAX_16_BITS, MAX_21_BITS, MAX_40_BITS, MAX_BURSTS_A2A3
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.program.types import Space

_MOST_ROWS = 16384
_MOST_FILLED = 32767


def _pipe(o: Operands) -> Pipe:
    """MTE2 out of GM, and MTE3 out of UB"""
    return Pipe.MTE2 if o.src.space is Space.GM else Pipe.MTE3


def _into_nz(order: Order, source: str, *on_a2a3: Rule) -> None:
    kind = order[:2].capitalize()
    count, stride = f"{kind.lower()}Num", f"src{kind}MatrixStride"
    fields = declare_params(
        f"{kind}2NzParams",
        f"""uint16_t {count} = 0, nValue = 0; __NzCount dValue = 0; __NzStride {stride} = 0, srcDValue = 0;
        uint16_t dstNzC0Stride = 0, dstNzNStride = 0; __NzCount dstNzMatrixStride = 0;""",
        "*",
    )

    @instruction(
        "DataCopy",
        f"dst[g, n, d] in NZ = {source} for g < {count}, with d padded by zeros to a block",
        pipe=_pipe,
        rules=[
            in_fields("count", MAX_BURSTS_A2A3),
            in_fields("n_value dst_nz_c0_stride dst_nz_n_stride", _MOST_ROWS),
            each("src", "holds elements of up to 4 bytes", lambda type: type.element.size <= 4),
            Rule("d_value is at most 4 with SmallC0", lambda o: not o.small_c0 or o.d_value <= SMALL_C0),
        ],
        a2a3=[
            *on_a2a3,
            in_fields("d_value src_d_value src_matrix_stride dst_nz_matrix_stride", MAX_16_BITS),
            Rule("SmallC0 is off, since it came with a5", lambda o: not o.small_c0),
        ],
        a5=[in_fields("d_value", MAX_21_BITS), in_fields("src_d_value src_matrix_stride", MAX_40_BITS)],
        aliases=fields | {f"params_{count}": "count", f"params_{stride}": "src_matrix_stride"},
        note="dst_nz_c0_stride and dst_nz_n_stride count 32-byte blocks, and the other strides elements. "
        "4-bit elements are counted in pairs.",
    )
    def _copy(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        count: int,
        n_value: int,
        d_value: int,
        src_matrix_stride: int,
        src_d_value: int,
        dst_nz_c0_stride: int,
        dst_nz_n_stride: int,
        dst_nz_matrix_stride: int,
        small_c0: bool = False,
    ) -> None:
        is_from_gm, size = src.space is Space.GM, src.element.size
        require_in(core, "src", src, Space.GM, Space.UB)
        require_in(core, "dst", dst, Space.L1, *([Space.UB] if is_from_gm and order == "nd2nz" else []))
        if not (count and n_value and d_value) or is_left_out(
            core, "vector" if Space.UB in (src.space, dst.space) else "cube"
        ):
            return
        matrix_blocks, rest = divmod(dst_nz_matrix_stride * size, BLOCK_BYTES)
        if rest and count > 1:
            message = f"dstNzMatrixStride is {dst_nz_matrix_stride} elements, which are not whole blocks"
            core.report("misaligned", message, "It counts elements, unlike dst's other strides.")
        matrices = Matrices(count, n_value, d_value, src_d_value * size, src_matrix_stride * size, order)
        strides = (dst_nz_n_stride, dst_nz_c0_stride, matrix_blocks)
        into_fractals(
            core, src if is_from_gm else aligned(core, src), dst, matrices, strides, small_c0=small_c0
        )
        check_reach(core, src, is_write=False)
        check_reach(core, dst, is_write=True)


_into_nz("nd2nz", "src[g, n, d]")
_into_nz("dn2nz", "src[g, d, n]", ONLY_ON_A5)

_FILL_FIELDS = declare_params(
    "InitConstValueParams",
    "uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0; T initValue = 0;",
    "*",
    "repeatTimes initValue",
    template="template <typename T> ",
)


@instruction(
    "Fill",
    "dst = init_value, in repeat_times runs of block_num blocks, dst_gap blocks apart",
    pipe=Pipe.MTE2,
    also_on=[Pipe.MTE1],
    rules=[
        in_fields("repeat_times block_num dst_gap", _MOST_FILLED),
        each("dst", "holds elements of 2 or 4 bytes", lambda type: type.element.size in (2, 4)),
    ],
    aliases=_FILL_FIELDS,
    note="A block has 32 bytes in L1. On a2a3 MTE1 can also fill L0A and L0B, where it has 512.",
)
def _fill(
    core: Core, dst: Out[Pointer], repeat_times: int, block_num: int, dst_gap: int, init_value: Scalar
) -> None:
    require_in(core, "dst", dst, Space.L1, *([Space.L0A, Space.L0B] if core.target is A2A3 else []))
    if is_left_out(core):
        return
    pipe, unit = (Pipe.MTE2, BLOCK_BYTES) if dst.space is Space.L1 else (Pipe.MTE1, FRACTAL_BYTES)
    blocks = unit // BLOCK_BYTES
    with core.on(pipe):
        core.write(
            runs(aligned(core, dst, unit), repeat_times, block_num * blocks, dst_gap * blocks), init_value
        )
    check_reach(core, dst, is_write=True)


declare(
    "AscendC",
    """
using __NzCount = std::conditional_t<__is_a2a3, uint16_t, uint32_t>;
using __NzStride = std::conditional_t<__is_a2a3, uint16_t, uint64_t>;
template <typename T, bool smallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params);
template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params);
template <typename T, bool smallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& params);
template <typename T> void DataCopyPad(
    const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& out, Nd2NzParams in) {
    // The library goes through GM.
    if (in.srcDValue * sizeof(T) != out.blockLen + out.dstStride || in.dValue * sizeof(T) > out.blockLen
        || in.nValue > out.blockCount || in.ndNum != 1) {
        __unmodelled("a DataCopyPad into L1 whose bursts are not the rows of its matrix");
    }
    in.srcDValue = ((out.blockLen + 31) / 32 + out.srcStride) * 32 / sizeof(T);
    _DataCopy(dst._, src._, in);
}
template <typename D, typename T> void _Fill(D* dst, const InitConstValueParams<T>& params);
template <typename T> void Fill(const LocalTensor<T>& dst, const InitConstValueParams<__as<T>>& params);
""",
    InitConstValue="Fill",
)
