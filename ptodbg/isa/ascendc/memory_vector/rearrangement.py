"""Interleaving and transposing."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.memory_vector.calls import call
from ptodbg.isa.ascendc.memory_vector.filling import UNPACKED
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import first, load
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.hazards import Apart, Clobbers
from ptodbg.isa.define.operands import Addresses, Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, each
from ptodbg.isa.define.signature import snake_case
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate, move
from ptodbg.isa.units.addresses import pointer_at, require_aligned
from ptodbg.isa.units.indices import require_defined
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array, Element
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

_SIDE = 16
_EVEN = each("count", "is even", lambda count: count % 2 == 0)
_STREAMS = "it stores each register before it reads the next"


def _write(core: Core, dst: Pointer, cells: Cells) -> None:
    core.write(first(core, dst, cells.shape[0], is_write=True), cells)


def _pairing(sources: str) -> dict[str, Any]:
    return {"a2a3": [ONLY_ON_A5], "hazards": [Apart(dst, sources, _STREAMS) for dst in ("dst0", "dst1")]}


@call(
    "Interleave", "dst0 and then dst1 = src0[0], src1[0], src0[1], src1[1] …", _EVEN, **_pairing("src0 src1")
)
def _interleave(
    core: Core, dst0: Out[Pointer], dst1: Out[Pointer], src0: Pointer, src1: Pointer, count: int
) -> None:
    both = move(lambda *runs: np.stack(runs, -1).ravel(), load(core, src0, count), load(core, src1, count))
    _write(core, dst0, both[:count])
    _write(core, dst1, both[count:])


@call(
    "DeInterleave",
    "dst0[i], dst1[i] = elements 2i and 2i + 1 of src0 and then src1",
    _EVEN,
    **_pairing("src0 src1"),
)
def _deinterleave(
    core: Core, dst0: Out[Pointer], dst1: Out[Pointer], src0: Pointer, src1: Pointer, count: int
) -> None:
    both = concatenate([load(core, src0, count), load(core, src1, count)])
    _write(core, dst0, both[0::2])
    _write(core, dst1, both[1::2])


@call("DeInterleave", "dst0 and dst1 in turn take src[i]", _EVEN, **_pairing("src"))
def _deinterleave_one(core: Core, dst0: Out[Pointer], dst1: Out[Pointer], src: Pointer, count: int) -> None:
    both = load(core, src, count)
    _write(core, dst0, both[0::2])
    _write(core, dst1, both[1::2])


def _transpose_each(core: Core, dst: Pointer, src: Pointer, *shape: int) -> None:
    """The last two axes change places."""
    _write(
        core, dst, load(core, src, prod(shape)).moved(lambda run: run.reshape(shape).swapaxes(-1, -2).ravel())
    )


@instruction(
    "Transpose",
    "dst[j, i] = src[i, j], of 16×16 elements",
    pipe=Pipe.V,
    rules=[each("dst", "holds elements of 16 bits", lambda tensor: tensor.element.size == 2)],
)
def _transpose(core: Core, dst: Out[Pointer], src: Pointer) -> None:
    # As one row, it would seem to be stored before it is all read.
    square = load(core, src, _SIDE * _SIDE).reshape(_SIDE, _SIDE)
    first(core, dst, _SIDE * _SIDE, is_write=True)
    core.write(dst.window(square.shape), square.transpose(1, 0))


_LAYOUTS = ("TRANSPOSE_NCHW2NHWC", "TRANSPOSE_NHWC2NCHW")


def _staged(o: Any) -> Place | None:
    if o.transpose_type not in _LAYOUTS or not o.n_size * o.c_size * o.h_size * o.w_size:
        return None
    fractals = o.c_size + 2 if o.transpose_type == _LAYOUTS[0] else 2 * o.c_size + 1
    return first(o.core, o.tmp, fractals * max(_SIDE, per_block(o.dst.element)) * BLOCK_BYTES, is_write=True)


@instruction(
    "Transpose",
    "dst = src from NCHW to NHWC, from NHWC to NCHW, or as 16×16 elements, as transpose_type says",
    pipe=Pipe.V,
    rules=[
        UNPACKED,
        each(
            "transpose_type",
            "is TRANSPOSE_TYPE_NONE, TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC or TRANSPOSE_NHWC2NCHW",
            lambda kind: kind in (*_LAYOUTS, "TRANSPOSE_TYPE_NONE", "TRANSPOSE_ND2ND_B16"),
        ),
        Rule(
            "TRANSPOSE_ND2ND_B16 is of 16×16 elements of 16 bits",
            lambda o: (
                o.transpose_type != "TRANSPOSE_ND2ND_B16"
                or (o.dst.element.size, o.h_size, o.w_size) == (2, 16, 16)
            ),
        ),
        Rule(
            "between NCHW and NHWC, C and H * W are at most 4095, and H * W elements fill whole blocks",
            lambda o: (
                o.transpose_type not in _LAYOUTS
                or (
                    max(o.c_size, o.h_size * o.w_size) < 4096
                    and o.h_size * o.w_size % per_block(o.dst.element) == 0
                )
            ),
        ),
    ],
    aliases={f"params_{axis}Size": f"{axis}_size" for axis in "nchw"}
    | {"params_transposeType": "transpose_type"},
    hazards=[
        Clobbers("C + 2 fractals of tmp on the way to NHWC, and 2C + 1 on the way back", _staged, on=A2A3),
        Apart("dst", "src", _STREAMS, when=lambda o: o.transpose_type in _LAYOUTS),
    ],
)
def _transpose_layout(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    tmp: Scratch[Out[Pointer]],
    n_size: int,
    c_size: int,
    h_size: int,
    w_size: int,
    transpose_type: str,
) -> None:
    if transpose_type == "TRANSPOSE_ND2ND_B16":
        _transpose(core, dst, src)
    elif transpose_type in _LAYOUTS:
        axes = (c_size, h_size * w_size)
        _transpose_each(core, dst, src, n_size, *(axes if transpose_type == _LAYOUTS[0] else axes[::-1]))


def _blocks(core: Core, starts: list[Pointer], repeats: Array, stride: int, is_high: bool) -> Place:
    """[repeat, block, element]. Of a block of bytes it is one half."""
    base, size = starts[0], starts[0].element.size
    if any(start.buffer is not base.buffer for start in starts):
        raise Fault("unsupported", "ptodbg does not model a list of blocks in buffers that have no address")
    for start in starts:
        require_aligned(core, start)
    inner = np.arange(0, BLOCK_BYTES, size) if size > 1 else np.arange(_SIDE) + _SIDE * is_high
    offsets = np.array([start.offset - base.offset for start in starts])
    return base.picks(repeats[:, None, None] * stride * BLOCK_BYTES + offsets[:, None] + inner)


def _listed(
    core: Core, given: tuple[Pointer | int, ...] | Pointer, role: str, element: Element
) -> list[Pointer]:
    if isinstance(given, Pointer):
        addresses = load(core, given, _SIDE)
        require_defined(core, addresses, role)
        given = tuple(addresses.values.tolist())
    return [
        each if isinstance(each, Pointer) else pointer_at(core, each, Space.UB, element) for each in given
    ]


@instruction(
    "TransDataTo5HD",
    "in each repeat, the 16 blocks of dst_list = the transpose of the 16 blocks of src_list",
    pipe=Pipe.V,
    rules=[each("type", "has 8, 16 or 32 bits", lambda types: types[0].element.size <= 4)],
    aliases={
        "type.T": "type",
        **{
            f"params_{field}": snake_case(field)
            for field in ("dstHighHalf", "srcHighHalf", "repeatTimes", "dstRepStride", "srcRepStride")
        },
    },
    note="The lists hold tensors or addresses. Of bytes it takes half of each block. One repeat alone "
    "starts a stride beyond the lists, so give it strides of 0.",
)
def _trans_data_to_5hd(
    core: Core,
    dst_list: tuple[Pointer | int, ...] | Addresses[Pointer],
    src_list: tuple[Pointer | int, ...] | Addresses[Pointer],
    type: tuple[Any, ...],
    dst_high_half: bool,
    src_high_half: bool,
    repeat_times: int,
    dst_rep_stride: int,
    src_rep_stride: int,
) -> None:
    element = type[0].element
    sources, results = (
        _listed(core, src_list, "src_list", element),
        _listed(core, dst_list, "dst_list", element),
    )
    strides, halves = (dst_rep_stride, src_rep_stride), (dst_high_half, src_high_half)
    transpose_blocks(core, results, sources, repeat_times, strides, halves)


def transpose_blocks(
    core: Core,
    results: list[Pointer],
    sources: list[Pointer],
    times: int,
    strides: tuple[int, int],
    high_halves: tuple[bool, bool],
) -> None:
    """Each pair is for the results, then the sources."""
    repeats = np.arange(times) + (times == 1)
    cells = core.read(_blocks(core, sources, repeats, strides[1], high_halves[1]))
    transposed = cells.moved(lambda blocks: blocks.swapaxes(1, 2).reshape(blocks.shape))
    core.write(_blocks(core, results, repeats, strides[0], high_halves[0]), transposed)


declare_call("Interleave", "typename T", "dst0, dst1, src0, src1, int32_t count")
declare_call("DeInterleave", "typename T", "dst0, dst1, src0, src1, int32_t count")
declare_call("DeInterleave", "typename T", "dst0, dst1, src, int32_t count")
declare_call("Transpose", "typename T", "dst, src")
declare_call("Transpose", "typename T", "dst, src, tmp, const TransposeParamsExt& params")
declare(
    "AscendC",
    """
enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY, TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW, TRANSPOSE_ND2ND_021, TRANSPOSE_ND2ND_102, TRANSPOSE_ND2ND_210,
    TRANSPOSE_ND2NZ_WITH_INTLV
};
struct TransposeParamsExt {
    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
    constexpr TransposeParamsExt() {}
    constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
};
struct TransDataTo5HDParams {
    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
    constexpr TransDataTo5HDParams() {}
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRep,
        uint16_t srcRep)
        : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats), dstRepStride(dstRep),
          srcRepStride(srcRep) {}
};
template <typename E> struct __Sixteen {
    E _[16];
    __Sixteen(const E* e)
        : _{e[0], e[1], e[2], e[3], e[4], e[5], e[6], e[7], e[8], e[9], e[10], e[11], e[12], e[13], e[14],
            e[15]} {}
};
template <typename T, typename E>
void _TransDataTo5HD(const __Sixteen<E>& dstList, const __Sixteen<E>& srcList,
    const TransDataTo5HDParams& params);
template <typename T>
void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src, const TransDataTo5HDParams& how) {
    _TransDataTo5HD<T, LocalTensor<T>>(dst, src, how);
}
template <typename T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& how) {
    _TransDataTo5HD<T, uint64_t>(dst, src, how);
}
template <typename T>
void TransDataTo5HDImpl(__ubuf__ T** dst, __ubuf__ T** src, const TransDataTo5HDParams& how) {
    _TransDataTo5HD<T, __ubuf__ T*>(dst, src, how);
}
template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dstList, const LocalTensor<uint64_t>& srcList,
    const TransDataTo5HDParams& params);
""",
)
