"""Changing how a tensor lies in UB: Transpose, Pad and UnPad."""

from __future__ import annotations

from collections.abc import Callable

from ptodbg.isa.ascendc.high_level.calls import (
    Tmp,
    call,
    in_whole_blocks,
    padded,
    positive,
    read,
    scratch,
    scratch_on_a2a3,
    with_padding,
    write,
)
from ptodbg.isa.ascendc.high_level.tilings import fields_of, trust_tiling
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, convert
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, INT16, INT32
from ptodbg.numerics.integers import ceil_div, round_up
from ptodbg.program.findings import Fault

_FRACTAL = 16
_Read = Callable[..., Cells]
"""Reads the source in a shape."""


def _from_nz(take: _Read, *shape: int) -> Cells:
    """Matrices that lie as columns of fractals."""
    *batch, rows, cols = shape
    strips = take(*batch, ceil_div(cols, _FRACTAL), rows, _FRACTAL)
    return strips.moved(lambda array: array.swapaxes(-2, -3).reshape(*batch, rows, -1)[..., :cols])


def _to_nd(matrices: Cells) -> Cells:
    return with_padding(matrices, round_up(matrices.shape[-1], _FRACTAL))


def _to_nz(matrices: Cells) -> Cells:
    return _to_nd(matrices).moved(
        lambda array: array.reshape(*array.shape[:-1], -1, _FRACTAL).swapaxes(-2, -3)
    )


def _heads_inside(take: _Read, batch: int, heads: int, rows: int, cols: int) -> Cells:
    return _from_nz(take, batch, heads, rows, cols).transpose(0, 2, 1, 3)


def _split(take: _Read, p: tuple[int, ...], row_fractals: int) -> Cells:
    batch, heads, cols = p[1:4]
    whole = _from_nz(take, batch, row_fractals * _FRACTAL, heads * cols)
    return whole.reshape(batch, -1, heads, cols).transpose(0, 2, 1, 3)


def _joined(take: _Read, p: tuple[int, ...]) -> Cells:
    return _heads_inside(take, p[1], p[2], p[6] * _FRACTAL, p[3]).reshape(p[1], -1, p[2] * p[3])


_TRANSPOSITIONS: dict[str, Callable[[_Read, tuple[int, ...]], Cells]] = {
    "TRANSPOSE_NZ2ND_0213": lambda take, p: _heads_inside(take, p[1], p[2], p[4], p[3]),
    "TRANSPOSE_NZ2NZ_0213": lambda take, p: _to_nz(_heads_inside(take, p[1], p[2], p[4], p[3])),
    "TRANSPOSE_NZ2NZ_012_WITH_N": lambda take, p: _to_nz(_split(take, p, p[7])),
    "TRANSPOSE_NZ2ND_012_WITH_N": lambda take, p: _to_nd(_split(take, p, p[6])),
    "TRANSPOSE_NZ2ND_012_WITHOUT_N": lambda take, p: _to_nd(_joined(take, p)),
    "TRANSPOSE_NZ2NZ_012_WITHOUT_N": lambda take, p: _to_nz(_joined(take, p)),
    "TRANSPOSE_ND2ND_ONLY": lambda take, p: take(p[1], p[2]).transpose(1, 0),
    "TRANSPOSE_ND2ND_021": lambda take, p: take(*p[:3]).transpose(0, 2, 1),
    "TRANSPOSE_ND2ND_102": lambda take, p: take(*p[:3]).transpose(1, 0, 2),
    "TRANSPOSE_ND2ND_210": lambda take, p: take(*p[:3]).transpose(2, 1, 0),
}
"""Each finds its sizes at other places among the tiling's numbers."""


@call(
    "Transpose",
    "dst = src with its axes exchanged, split or joined as type says, in the shape that the tiling gives",
    each("type", "is one that ptodbg models", _TRANSPOSITIONS.__contains__, kind="unsupported"),
    a2a3=[each("type", "is not of three ND axes", lambda type: type[-9:-3] != "ND2ND_")],
    hazards=scratch(
        "for NZ a fractal", "dst src", lambda o: _FRACTAL**2 * o.src.element.size if "NZ" in o.type else 0
    ),
)
def _transpose(
    core: Core, dst: Out[Pointer], src: Pointer, tmp: Tmp = None, *, type: str, tiling: tuple[int, ...]
) -> None:
    def take(*shape: int) -> Cells:
        if not all(shape):
            raise Fault("constraint", f"the tiling gives Transpose the shape {list(shape)}")
        return read(core, src, *shape)

    trust_tiling(core)
    result = _TRANSPOSITIONS[type](take, tiling)
    if result.shape[-1] % per_block(dst.element):
        raise Fault("unsupported", "ptodbg does not model a Transpose into rows that are not whole blocks")
    write(core, dst, result)


_PADDED = (*INT16, *INT32, *FLOATS)


@call(
    "Pad",
    "dst = the rows of src between leftPad and rightPad copies of padValue, each starting on a block",
    element_in("dst", _PADDED),
    positive("tiling_src_height tiling_src_width"),
    hazards=scratch_on_a2a3("dst src"),
    ignores=fields_of("PadTiling"),
    note="If a row is whole blocks already, its last rightPad elements are replaced.",
)
def _pad(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    tmp: Tmp = None,
    *,
    params_left_pad: int,
    params_right_pad: int,
    params_pad_value: Scalar,
    tiling_src_height: int,
    tiling_src_width: int,
) -> None:
    rows, width, wide = tiling_src_height, tiling_src_width, padded(tiling_src_width, src)
    kept = width - params_right_pad if width == wide else width
    if kept < 0 or params_left_pad + kept + params_right_pad > wide:
        message = f"with its padding a row of {width} elements does not fit the {wide} of its blocks"
        raise Fault("constraint", message, f"Pad only as far as the next multiple of {BLOCK_BYTES} bytes.")
    trust_tiling(core)
    value = convert(params_pad_value, dst.element)
    left, right = (value.broadcast_to((rows, count)) for count in (params_left_pad, params_right_pad))
    write(core, dst, with_padding(concatenate([left, read(core, src, rows, kept, pitch=width), right]), wide))


@call(
    "UnPad",
    "dst = the rows of src without their last rightPad elements, end to end",
    element_in("dst", _PADDED),
    positive("tiling_src_height tiling_src_width"),
    in_whole_blocks("tiling_src_width", "src"),
    Rule(
        "rightPad is less than a block, and not 0",
        lambda o: 0 < o.params_right_pad < per_block(o.src.element),
    ),
    hazards=scratch_on_a2a3("dst src"),
    ignores=[*fields_of("UnPadTiling"), "params_leftPad"],
    note="leftPad has no effect.",
)
def _unpad(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    tmp: Tmp = None,
    *,
    params_right_pad: int,
    tiling_src_height: int,
    tiling_src_width: int,
) -> None:
    trust_tiling(core)
    width = tiling_src_width
    write(core, dst, read(core, src, tiling_src_height, width - params_right_pad, pitch=width))


declare_call("_Transpose", "typename T", "dst, src, tmp?, TransposeType type, const __Words<18>& tiling")
for _name in ("Transpose", "ConfusionTranspose"):
    _parameters = "dst, src, tmp?, TransposeType type, const ConfusionTransposeTiling& tiling"
    declare_call(_name, "typename T", _parameters, "_Transpose(dst, src, tmp, type, (__Words<18>&)tiling);")
for _name in ("Pad", "UnPad"):
    declare_call(
        _name, "typename T", f"dst, src, const {_name}Params& params, tmp?, const {_name}Tiling& tiling"
    )
declare(
    "AscendC",
    """
struct PadParams {
    uint16_t leftPad, rightPad;
    int32_t padValue;
    PadParams(uint16_t left = 0, uint16_t right = 0, int32_t value = 0)
        : leftPad(left), rightPad(right), padValue(value) {}
};
struct UnPadParams {
    uint16_t leftPad, rightPad;
    UnPadParams(uint16_t left = 0, uint16_t right = 0) : leftPad(left), rightPad(right) {}
};
""",
)
