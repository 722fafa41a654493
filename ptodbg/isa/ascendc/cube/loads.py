"""LoadData and LoadDataWithTranspose: whole fractals into L0A, L0B or L1."""

from __future__ import annotations

from ptodbg.isa.ascendc.cube.calls import check_reach, declare_params, is_left_out, require_in
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, each, in_fields
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.cube.addressing import FRACTAL_BYTES, aligned, scales_of
from ptodbg.isa.units.cube.loads import MOST_STEPS, load_fractals, load_groups, load_scales, square_fractals
from ptodbg.isa.units.matmul import SCALE_RATIO
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import f8e8m0
from ptodbg.program.types import Space

_IN_A_ROW = declare_params(
    "LoadData2DParams",
    """uint16_t startIndex = 0; uint8_t repeatTimes = 0; uint16_t srcStride = 0; uint8_t sid = 0;
    uint16_t dstGap = 0; bool ifTranspose = false; uint8_t addrMode = 0;""",
    "*",
)
_RECTANGLE = declare_params(
    "LoadData2DParamsV2",
    """uint32_t mStartPosition = 0, kStartPosition = 0; uint16_t mStep = 0, kStep = 0; int32_t srcStride = 0;
    uint16_t dstStride = 0; bool ifTranspose = false; uint8_t sid = 0;""",
    "*",
)
_SCALES = declare_params(
    "LoadData2DMxParams",
    """uint16_t xStartPosition = 0, yStartPosition = 0; uint8_t xStep = 0, yStep = 0;
    uint16_t srcStride = 0, dstStride = 0;""",
    "*",
)
_SQUARE_FIELDS = (
    "uint16_t startIndex = 0; uint8_t repeatTimes = 0; uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0"
)
_SQUARE_ORDER = "startIndex repeatTimes srcStride dstGap dstFracGap"
declare_params("LoadData2dTransposeParams", f"{_SQUARE_FIELDS}; uint8_t addrMode = 0;", "*", _SQUARE_ORDER)
_SQUARES = declare_params(
    "LoadData2dTransposeParamsV2",
    f"{_SQUARE_FIELDS}, srcFracGap = 0; uint8_t addrMode = 0;",
    "*",
    f"{_SQUARE_ORDER} srcFracGap",
)

_UNTRANSPOSED_FROM_GM = Rule(
    "if_transpose is false for a src in GM", lambda o: o.src.space is not Space.GM or not o.if_transpose
)
_NEVER_BACKWARDS = Rule(
    "addr_mode is 0, since a5's library ignores it", lambda o: not o.addr_mode, kind="target-dependent"
)


def _pipe(o: Operands) -> Pipe:
    """MTE2 out of GM, and MTE1 out of L1"""
    return Pipe.MTE2 if o.src.space is Space.GM else Pipe.MTE1


def _require_route(core: Core, dst: Pointer, src: Pointer) -> None:
    require_in(core, "src", src, Space.GM, Space.L1)
    to_l0 = [Space.L0A, Space.L0B] if src.space is Space.L1 or core.target is A2A3 else []
    require_in(core, "dst", dst, *to_l0, *([Space.L1] if src.space is Space.GM else []))


@instruction(
    "LoadData",
    "dst = repeat_times fractals of src from start_index, src_stride apart, each transposed if asked",
    pipe=_pipe,
    rules=[_UNTRANSPOSED_FROM_GM],
    a2a3=[
        Rule(
            "src holds 16-bit elements with if_transpose",
            lambda o: o.src.element.size == 2 or not o.if_transpose,
            fix="Use LoadDataWithTranspose.",
        )
    ],
    a5=[_NEVER_BACKWARDS],
    aliases=_IN_A_ROW,
    ignores=["params_sid"],
    note="A fractal has 512 bytes. a5's library turns this into the V2 form, so there start_index counts "
    "strides; when transposing, L0A ignores dst_gap and L0B start_index; and from GM each repeat takes "
    "src_stride fractals.",
)
def _load_in_a_row(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    start_index: int,
    repeat_times: int,
    src_stride: int,
    dst_gap: int,
    if_transpose: bool,
    addr_mode: int,
) -> None:
    _require_route(core, dst, src)
    if is_left_out(core):
        return
    if core.target is A2A3:
        first, strides = (
            src.plus_bytes(start_index * FRACTAL_BYTES),
            (-src_stride if addr_mode else src_stride, dst_gap + 1),
        )
        load_groups(core, first, dst, repeat_times, strides, transpose=if_transpose)
    elif if_transpose and dst.space is Space.L0B and src.element.size == 2:
        load_groups(core, src, dst, repeat_times, (src_stride, dst_gap + 1), transpose=True)
    else:
        steps = (src_stride if src.space is Space.GM else 1, repeat_times)
        load_fractals(core, src, dst, (0, start_index), steps, (src_stride, dst_gap + 1), if_transpose)
    check_reach(core, dst, is_write=True)


@instruction(
    "LoadData",
    "dst = m_step×k_step fractals of src from [m_start_position, k_start_position], transposed if asked",
    pipe=_pipe,
    rules=[_UNTRANSPOSED_FROM_GM, in_fields("m_step k_step", MOST_STEPS)],
    a2a3=[ONLY_ON_A5],
    aliases=_RECTANGLE,
    ignores=["params_sid"],
    note="The strides count fractals from one strip of NZ to the next.",
)
def _load_rectangle(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    m_start_position: int,
    k_start_position: int,
    m_step: int,
    k_step: int,
    src_stride: int,
    dst_stride: int,
    if_transpose: bool,
) -> None:
    _require_route(core, dst, src)
    if is_left_out(core):
        return
    starts = (m_start_position, k_start_position)
    load_fractals(core, src, dst, starts, (m_step, k_step), (src_stride, dst_stride), if_transpose)
    check_reach(core, dst, is_write=True)


@instruction(
    "LoadData",
    "the MX scales of the operand at dst = x_step×y_step 32-byte fragments of src",
    pipe=Pipe.MTE1,
    a2a3=[ONLY_ON_A5],
    aliases=_SCALES,
    note="This is the second step of a LoadData that is given scales.",
)
def _load_scales(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    x_start_position: int,
    y_start_position: int,
    x_step: int,
    y_step: int,
    src_stride: int,
    dst_stride: int,
) -> None:
    require_in(core, "src", src, Space.L1)
    require_in(core, "dst", dst, Space.L0A, Space.L0B)
    if is_left_out(core):
        return
    scales = scales_of(core, aligned(core, dst, SCALE_RATIO), f8e8m0)
    load_scales(core, src, scales, x_start_position, y_start_position, x_step, y_step, src_stride, dst_stride)


@instruction(
    "LoadDataWithTranspose",
    "dst = repeat_times squares of src, each transposed and cut into fractals dst_frac_gap apart",
    pipe=Pipe.MTE1,
    a2a3=[Rule("the parameters are not V2, which came with a5", lambda o: not o.has("src_frac_gap"))],
    a5=[
        _NEVER_BACKWARDS,
        each(
            "src",
            "holds elements of up to 2 bytes: ptodbg does not model how a5 groups the fractals of wider ones",
            lambda type: type.element.size <= 2,
            kind="unsupported",
            fix="Use LoadData with LoadData2DParamsV2.",
        ),
    ],
    aliases=_SQUARES,
    note="A square is 1 fractal of 16-bit elements, 2 of 8 or 32 bits, and 4 of 4 bits. start_index and "
    "src_stride count squares, or in the V2 form fractals. The gaps count fractals.",
)
def _load_squares(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    start_index: int,
    repeat_times: int,
    src_stride: int,
    dst_gap: int,
    dst_frac_gap: int,
    addr_mode: int,
    src_frac_gap: int | None = None,
) -> None:
    require_in(core, "src", src, Space.L1)
    reaches_l0a = core.target is A2A3 and not src.element.is_packed
    require_in(core, "dst", dst, *([Space.L0A] if reaches_l0a else []), Space.L0B)
    if is_left_out(core):
        return
    square = square_fractals(src.element)
    unit = square if src_frac_gap is None else 1
    stride = -src_stride if addr_mode and core.target is A2A3 else src_stride
    first, inner = (
        src.plus_bytes(start_index * unit * FRACTAL_BYTES),
        ((src_frac_gap or 0) + 1, dst_frac_gap + 1),
    )
    load_groups(core, first, dst, repeat_times, (stride * unit, dst_gap + 1), inner, square, transpose=True)
    check_reach(core, dst, is_write=True)


declare(
    "AscendC",
    """
using LoadData2dParams = LoadData2DParams;
template <typename D, typename S, typename P> void _LoadData(D* dst, S* src, const P& params);
template <typename D, typename S, typename P> void _LoadDataWithTranspose(D* dst, S* src, const P& params);
template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params);
template <typename T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params);
template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParamsV2& params);
template <typename T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParamsV2& params);
template <typename T, typename U = T>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& srcMx,
    const LoadData2DParamsV2& params, const LoadData2DMxParams& mxParams) {
    _LoadData(dst._, src._, params);
    _LoadData(dst._, srcMx._, mxParams);
}
template <typename T> void LoadDataWithTranspose(
    const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2dTransposeParams& params);
template <typename T> void LoadDataWithTranspose(
    const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2dTransposeParamsV2& params);
""",
)
