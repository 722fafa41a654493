"""ConvTile: loading and filling one, and changing its layout.

N counts images or filters, and C channels, which the cube takes as C1 blocks of C0. G counts groups.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Literal, TypeAlias

import numpy as np

from ptodbg.isa.define.hazards import Apart, Clobbers
from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import located, same_element, same_element_size
from ptodbg.isa.families import concatenate
from ptodbg.isa.tile.cube.fractals import packed
from ptodbg.isa.units.convert import cast_as_in_c
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import dense_strides
from ptodbg.machine.targets import A2A3, A5, Pipe, per_block
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import Layout, Space

ConvLayout: TypeAlias = Literal[
    "NC1HWC0", "GNC1HWC0", "NDC1HWC0", "NCHW", "GNCHW", "NHWC", "NCDHW", "FRACTAL_Z", "FRACTAL_Z_3D"
]
Shape: TypeAlias = tuple[int, ...]

_BLOCKED_BY_A5 = {
    "NHWC": ["NC1HWC0"],
    "NCHW": ["NC1HWC0", "FRACTAL_Z"],
    "NCDHW": ["NDC1HWC0", "FRACTAL_Z_3D"],
}


def _no_path(core: Core, src: str, dst: str) -> Fault:
    return Fault("constraint", f"on {core.target}, the library has no path from {src} to {dst} for this call")


def _zero_padded(cells: Cells, axis: int, size: int) -> Cells:
    if (missing := size - cells.shape[axis]) <= 0:
        return cells
    shape = (*cells.shape[:axis], missing, *cells.shape[axis + 1 :])
    return concatenate([cells, Cells.of(np.zeros(shape), cells.element)], axis)


def _blocked(images: Cells, c0: int) -> Cells:
    """From [N, C, …] to [N, C1, …, C0], with zeros for the channels that are missing."""
    count, channels, *pixels = images.shape
    blocks = _zero_padded(images, 1, round_up(channels, c0)).reshape(count, -1, c0, *pixels)
    return blocks.transpose(0, 1, *range(3, len(blocks.shape)), 2)


def _write(core: Core, dst: Tile, cells: Cells, within: Sequence[int] | None = None) -> None:
    """To the leading corner of a dense array of that shape."""
    strides = [stride * dst.element.size for stride in dense_strides(within or cells.shape)]
    core.write(dst.pointer.window(cells.shape, strides), cells)


def _blocks_of(src: View, layout: str, shape: Shape) -> tuple[Shape, Shape]:
    """The sizes and strides to load. A view in NDC1HWC0 has no axis left for C0."""
    c0 = per_block(src.element)
    if layout == "NDC1HWC0":
        return (*shape[:5], c0), (*src.strides, 1)
    return (*shape[:-1], c0), (*src.strides[-len(shape) : -1], 1)


@instruction(
    "pto.tload.conv",
    "dst = src, in dst's layout",
    pipe=Pipe.MTE2,
    rules=[located("dst", Space.L1), same_element_size("src dst")],
    note="TLOAD of a ConvTile. In one layout it loads as much as dst's shape holds. a5 also cuts the "
    "channels of NHWC, NCHW and NCDHW into blocks, and fills the last block with zeros.",
)
def _tload_conv(
    core: Core, src: View, *, dst: Out[Tile], src_layout: ConvLayout, dst_layout: ConvLayout, dst_shape: Shape
) -> None:
    if src_layout == dst_layout and src_layout not in _BLOCKED_BY_A5:
        sizes, strides = _blocks_of(src, src_layout, dst_shape)
        place = src.pointer.window(sizes, [stride * src.element.size for stride in strides])
        _write(core, dst, core.read(place))
        return
    if core.target is not A5 or dst_layout not in _BLOCKED_BY_A5.get(src_layout, ()):
        raise _no_path(core, src_layout, dst_layout)
    images = core.read(src) if src_layout == "NCDHW" else core.read(src.window((1, *src.shape[1:])))[0]
    c0 = per_block(src.element)
    blocks = _blocked(images.transpose(0, 3, 1, 2) if src_layout == "NHWC" else images, c0)
    if dst_layout == "NC1HWC0":
        _write(core, dst, blocks[: dst_shape[0]], (*dst_shape[:4], c0))
    elif dst_layout == "NDC1HWC0":
        _write(core, dst, blocks.transpose(0, 2, 1, 3, 4, 5)[: dst_shape[0]], (*dst_shape[:5], c0))
    else:
        filters = blocks.reshape(blocks.shape[0], -1, c0).transpose(1, 0, 2)
        _write(core, dst, filters, (dst_shape[0], dst_shape[1] * dst_shape[2], c0))


@instruction("pto.texpands.conv", "all of dst = scalar", pipe=Pipe.MTE2, rules=[located("dst", Space.L1)])
def _texpands_conv(
    core: Core, scalar: Scalar, *, dst: Out[Tile], dst_layout: ConvLayout, dst_shape: Shape
) -> None:
    core.write(dst.pointer.window(dst_shape), cast_as_in_c(scalar, dst.element))


@instruction(
    "pto.textract.conv",
    "dst[k, n] = weight index_row + k of filter index_col + n in src",
    pipe=Pipe.MTE1,
    rules=[located("src", Space.L1), located("dst", Space.L0B), same_element("src dst")],
    note="TEXTRACT or TMOV of a ConvTile. It moves the fractals of dst's valid region, with no gaps.",
)
def _textract_conv(
    core: Core,
    src: Tile,
    index_row: int = 0,
    index_col: int = 0,
    *,
    dst: Out[Tile],
    src_layout: Literal["FRACTAL_Z", "FRACTAL_Z_3D"],
    src_shape: Shape,
) -> None:
    filters = src_shape[1] * src_shape[2] if len(src_shape) == 4 else src_shape[3]
    shape = prod(src_shape) // max(filters, 1), filters
    type = replace(src.type, rows=shape[0], cols=filters, valid_sizes=shape, layout=Layout.ZN)
    (rows, cols), (height, width) = dst.type.packed(*dst.valid).shape, type.fractal_shape
    if index_row % height or index_col % width:
        raise Fault("misaligned", f"[{index_row}, {index_col}] lies inside a {height}×{width} fractal of src")
    place = Tile.at(type, src.buffer, src.offset).window(rows, cols, index_row, index_col)
    place.owner = src
    core.write(packed(dst, rows, cols), core.read(place))


@instruction(
    "pto.ttrans.conv",
    "dst = src, in dst's layout",
    pipe=Pipe.V,
    rules=[located("src dst tmp", Space.UB), same_element_size("src dst")],
    hazards=[
        Apart("dst", "src", "it writes dst while it still reads src"),
        Clobbers(
            "tmp, unless it only reorders blocks for FRACTAL_Z",
            lambda o: None if o.dst_layout == "FRACTAL_Z" else o.tmp.place,
            on=A2A3,
        ),
    ],
    note="TTRANS of a ConvTile. A src in NCHW must hold whole blocks of channels. Filters that FRACTAL_Z has "
    "beyond those of src are zeroed with groups or in 3D, and else stay as they were. a2a3 does parts on the "
    "scalar pipe, between flags of its own, and all of it counts as V here.",
)
def _ttrans_conv(
    core: Core,
    src: Tile,
    tmp: Scratch[Tile],
    *,
    dst: Out[Tile],
    src_layout: ConvLayout,
    src_shape: Shape,
    dst_layout: ConvLayout,
    dst_shape: Shape,
) -> None:
    def read(*shape: int) -> Cells:
        return core.read(src.pointer.window(shape))

    c0, filters = dst_shape[-1], prod(dst_shape[1:3])
    match src_layout, dst_layout:
        case ("NCHW", "NC1HWC0") | ("GNCHW", "GNC1HWC0"):
            *images, channels, height, width = src_shape
            _write(core, dst, _blocked(read(prod(images), round_up(channels, c0), height * width), c0))
        case ("NC1HWC0", "NCHW") | ("GNC1HWC0", "GNCHW") if core.target is A2A3:
            *blocks, height, width, c0 = src_shape
            _write(core, dst, read(prod(blocks), height * width, c0).transpose(0, 2, 1))
        case "NC1HWC0", "FRACTAL_Z":
            cells = read(src_shape[0], prod(src_shape[1:4]), src_shape[4]).transpose(1, 0, 2)
            _write(core, dst, cells, (cells.shape[0], filters, src_shape[4]))
        case "GNC1HWC0", "FRACTAL_Z":
            # The library finds each group of src as if it had as many filters as dst.
            shape = *src_shape[:2], prod(src_shape[2:5]), src_shape[5]
            strides = [step * src.element.size for step in dense_strides((shape[0], filters, *shape[2:]))]
            groups = _zero_padded(core.read(src.pointer.window(shape, strides)), 1, filters)
            _write(core, dst, groups.transpose(0, 2, 1, 3))
        case "NCDHW", "FRACTAL_Z_3D" if core.target is A2A3:
            cells = _zero_padded(_blocked(read(*src_shape), c0), 0, round_up(src_shape[0], dst_shape[2]))
            _write(core, dst, cells.transpose(2, 1, 3, 4, 0, 5))
        case _:
            raise _no_path(core, src_layout, dst_layout)
