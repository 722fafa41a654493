"""TransData: between NCDHW and the two formats that split the channels into blocks of 16."""

from __future__ import annotations

from ptodbg.isa.ascendc.high_level.calls import Tmp, call, positive, read, scratch, with_padding, write
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import overlay
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import INT16, bf16, f16
from ptodbg.numerics.integers import round_up

_C0 = 16
_AXES = {"NDC1HWC0": (0, 3, 1, 4, 2), "FRACTAL_Z_3D": (3, 1, 4, 0, 2)}
"""The order in which each has the axes of [N, C1, C0, D, HW]."""


@call(
    "TransData",
    "dst = src, an [n, c, d, h, w], in another format",
    element_in("dst", (*INT16, f16, bf16)),
    positive("n c d hw"),
    Rule(
        "one format is NCDHW, and the other NDC1HWC0 or FRACTAL_Z_3D",
        lambda o: any({o.src_format, o.dst_format} == {"NCDHW", split} for split in _AXES),
    ),
    hazards=scratch("a fractal", "dst src", lambda o: _C0 * _C0 * o.src.element.size),
    note="In NCDHW each h * w is padded to a block. Zeros pad C, and in FRACTAL_Z_3D also N. "
    "It takes more of tmp for larger shapes, and ptodbg leaves that as it was.",
)
def _trans_data(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    tmp: Tmp = None,
    *,
    src_format: str,
    dst_format: str,
    n: int,
    c: int,
    d: int,
    hw: int,
) -> None:
    split = dst_format if src_format == "NCDHW" else src_format
    axes, pitch, channels = _AXES[split], round_up(hw, _C0), round_up(c, _C0)
    batch = round_up(n, _C0) if split == "FRACTAL_Z_3D" else n
    shape = batch, channels // _C0, _C0, d, hw
    if src_format == "NCDHW":
        source = read(core, src, n * c * d, hw, pitch=pitch).reshape(n, c, d, hw)
        zeros = Cells.of(0, src.element).broadcast_to((batch, channels, d, hw))
        write(core, dst, overlay(zeros, (slice(n), slice(c)), source).reshape(*shape).transpose(*axes))
    else:
        source = read(core, src, *(shape[axis] for axis in axes)).transpose(*map(axes.index, range(5)))
        write(core, dst, with_padding(source.reshape(batch, channels, d, hw)[:n, :c], pitch))


declare(
    "AscendC",
    """
struct TransDataConfig { DataFormat srcFormat, dstFormat; };
template <typename U, typename S> struct TransDataParams { U srcLayout; S dstLayout; };
template <bool isSource, typename P> auto __plain_shape(const P& params) {
    if constexpr (isSource) return params.srcLayout.GetShape(); else return params.dstLayout.GetShape();
}
""",
)
declare_call(
    "_TransData",
    "DataFormat srcFormat, DataFormat dstFormat, typename T",
    "dst, src, tmp?, int32_t n, int32_t c, int32_t d, int32_t hw",
)
declare_call(
    "TransData",
    "const TransDataConfig& config, typename T, typename U, typename S",
    "dst, src, tmp?, const TransDataParams<U,S>& params",
    "auto shape = __plain_shape<config.srcFormat == DataFormat::NCDHW>(params); "
    "_TransData<config.srcFormat, config.dstFormat>(dst, src, tmp, Std::get<0>(shape), Std::get<1>(shape), "
    "Std::get<2>(shape), Std::get<3>(shape) * Std::get<4>(shape));",
)
