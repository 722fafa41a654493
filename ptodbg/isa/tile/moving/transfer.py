"""Between global memory and tiles."""

from __future__ import annotations

from dataclasses import replace
from math import prod
from typing import Literal

import numpy as np

from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, located, same_element_size
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.tile.cube.fractals import in_pairs, is_along_rows
from ptodbg.isa.tile.moving.padding import pad_value, rest_of_blocks
from ptodbg.isa.tile.moving.pairing import paired
from ptodbg.isa.units import atomics
from ptodbg.isa.units.ctrl import AtomicMode
from ptodbg.isa.units.fixpipe import ReluMode, drain
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe, per_block
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.elements import INTEGERS, Element, bf16, f8e4m3, f16, f32, hif8, i8, i16, i32, u8, u32
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import Fault, either
from ptodbg.program.types import Layout, Space, TileType

A2A3_ELEMENTS = (*INTEGERS, f16, bf16, f32)
_ATOMIC_ELEMENTS = (i8, i16, i32, u32, f16, bf16, f32)
_BYTES = (i8, u8)
_THROUGH_L1 = "The device library has no other load. Load into L1, then use pto.tmov."
_PAIRING = (
    "A view smaller than the valid region gives its common part, or all of it in order if the counts are "
    "equal, since one library takes a run's length from the tile and the other from the view. The DMA has no "
    "stride along the tile's contiguous axis: ptodbg follows one in MLIR, ignores it in C++, and warns. "
    "On a2a3 the DMA counts at most 4095 rows, and into fractals takes a stride of at most 65535 elements. "
    "It takes a row's length from the tile and the gap after it from the view, so their widths must agree."
)


def tile_for_view(o: Operands) -> TileType:
    """The tile that takes all of src, where the text leaves its type out."""
    *outer, cols = (size or 16 for size in o.src.sizes or (1,))
    tile: TileType = o.dst.resized(prod(outer), cols, o.src.element)
    return tile


def _nd_dn_or_nz(role: str) -> Rule:
    def holds(tile: TileType) -> bool:
        is_line = role == "src" and 1 in tile.shape
        return tile.space is not Space.UB or is_line or tile.layout is Layout.NZ or not tile.layout.is_fractal

    return each(role, "is row-major, column-major or NZ if it is in UB", holds)


def _has_elements(role: str) -> Rule:
    return each(role, "has no empty axis", lambda view: 0 not in view.sizes, verifier_only=True)


def _from(view: View, offsets: tuple[int, ...]) -> View:
    """The manual's `%view[%row, %col]`."""
    if not offsets:
        return view
    if len(offsets) > view.rank:
        raise Fault("constraint", f"a view of rank {view.rank} cannot take {len(offsets)} offsets")
    starts = (0,) * (view.rank - len(offsets)) + offsets
    return view.partition(
        starts, [max(size - start, 1) for size, start in zip(view.shape, starts, strict=True)]
    )


def _paired(core: Core, view: View, tile: Tile) -> tuple[Place, Tile]:
    """The part of the view that is moved, and the tile, both in whole bytes."""
    if (halved := in_pairs(core, tile)) is tile:
        return paired(core, view, tile), tile
    run = view.rank - (1 if is_along_rows(tile) else 2)
    shape = tuple(ceil_div(size, 2) if axis == run else size for axis, size in enumerate(view.shape))
    strides = tuple(step if axis == run else ceil_div(step, 2) for axis, step in enumerate(view.strides))
    place = paired(core, replace(view, shape=shape, strides=strides), halved)
    place.owner = view
    return place, halved


@instruction(
    "pto.tload",
    "dst[i, j] = src[i, j]",
    pipe=Pipe.MTE2,
    rules=[same_element_size("src dst"), _has_elements("src")],
    a2a3=[located("dst", Space.UB, Space.L1), element_in("src dst", A2A3_ELEMENTS)],
    a5=[
        located("dst", Space.UB, Space.L1, at_run=True, kind="target-dependent", fix=_THROUGH_L1),
        _nd_dn_or_nz("dst"),
        each(
            "dst",
            "pads 64-bit elements only with zero",
            lambda tile: tile.element.size < 8 or tile.pad in ("null", "zero"),
        ),
    ],
    elided=tile_for_view,
    ignores=["layout"],
    segments="src dst pad_value left_padding_num right_padding_num init_condition",
    note="On a5 a larger view is clipped. The DMA writes whole 32-byte blocks: the rest of a row's last "
    "block gets dst's pad value. With no pad value it is undefined in UB, and zero in L1. Fractals in L1 "
    "always get zero. A 2-D view of MX scales is read as dense 16×2 fractals, whatever its strides, as the "
    "compiler has it. " + _PAIRING,
)
def tload(core: Core, src: View, offsets: tuple[int, ...] = (), *, dst: Out[Tile]) -> None:
    place, dst = _paired(core, _from(src, offsets), dst)
    cells = core.read(place)
    type, shape = dst.type, cells.values.shape
    core.write(dst.window(*shape), cells)
    if type.fractal == 32 or shape == type.shape or not (rest := rest_of_blocks(dst, *shape)):
        return
    if type.space is Space.L1 and type.layout.is_fractal:
        core.write(rest, Cells.of(0, type.element.unsigned))
    elif type.space is Space.UB and type.pad == "null":
        core.clobber(rest)
    else:
        core.write(rest, pad_value(core, type))


@instruction(
    "pto.tload.scales",
    "dst = the MX scales in src, which has a line of pairs for each row of A or column of B",
    pipe=Pipe.MTE2,
    rules=[same_element_size("src dst"), located("dst", Space.L1)],
    note="TLOAD from a GlobalTensor in one of these two layouts.",
)
def _tload_scales(
    core: Core, src: View, *, dst: Out[Tile], src_layout: Literal["MX_A_ND", "MX_B_DN"]
) -> None:
    def pairs_first(axes: tuple[int, ...]) -> tuple[int, ...]:
        return *axes[:-3], axes[-2], axes[-3], axes[-1]

    turned = replace(src, shape=pairs_first(src.shape), strides=pairs_first(src.strides))
    place = paired(core, turned, dst)
    place.owner = src
    core.write(dst.window(*place.shape), core.read(place))


def _is_from_l0c(o: Operands) -> bool:
    return o.src.space is Space.L0C


def _counts_agree(o: Operands) -> bool:
    sizes = (*o.src.valid_sizes, *o.dst.sizes)
    is_exempt = not all(sizes) or o.has("fp") or o.src.elided
    return is_exempt or prod(o.src.valid) == prod(o.dst.shape)


def _converts_to(from_i32: tuple[Element, ...], from_f32: tuple[Element, ...]) -> Rule:
    return Rule(
        f"preQuantScalar takes i32 to {either(from_i32)}, and f32 to {either(from_f32)}",
        lambda o: (
            not o.has("pre_quant_scalar") or o.dst.element in (from_f32 if o.src.element is f32 else from_i32)
        ),
    )


def _is_quantised(o: Operands) -> bool:
    return o.has("fp") or o.has("pre_quant_scalar")


_FITS_THE_FIXPIPE = Rule(
    "src has at most 4095 columns if it is in L0C", lambda o: not _is_from_l0c(o) or o.src.cols < 4096
)
_STORE_RULES = [
    _has_elements("dst"),
    Rule(
        "fp and preQuantScalar are not both given", lambda o: not (o.has("fp") and o.has("pre_quant_scalar"))
    ),
    Rule("with fp, stPhase is unspecified", lambda o: not o.has("fp") or o.st_phase == "unspecified"),
    located("fp", Space.SCALING),
    Rule("dst has as many elements as the valid region of src", _counts_agree, verifier_only=True),
    Rule(
        "only a store from L0C quantises or applies ReLU",
        lambda o: _is_from_l0c(o) or o.src.elided or not (_is_quantised(o) or o.relu_pre_mode != "no_relu"),
    ),
    Rule(
        "src and dst have the same element size, unless src is in L0C",
        lambda o: _is_from_l0c(o) or _is_quantised(o) or o.src.element.size == o.dst.element.size,
    ),
    Rule(
        "src holds i32 or f32 if it is in L0C",
        lambda o: not _is_from_l0c(o) or o.src.element in (i32, u32, f32),
    ),
    Rule(
        "an accumulator that is not quantised is stored as i32, f32, f16 or bf16",
        lambda o: not _is_from_l0c(o) or _is_quantised(o) or o.dst.element in (i32, u32, f32, f16, bf16),
    ),
    Rule(
        f"an atomic store is to {either(_ATOMIC_ELEMENTS)}",
        lambda o: o.atomic_type == "atomic_none" or o.dst.element in _ATOMIC_ELEMENTS,
        at_run=True,
    ),
]


def _store_pipe(o: Operands) -> Pipe:
    """FIX from L0C, and otherwise MTE3"""
    return Pipe.FIX if _is_from_l0c(o) else Pipe.MTE3


@instruction(
    "pto.tstore",
    "dst[i, j] = src[i, j], or with atomic_add, dst[i, j] += src[i, j]",
    pipe=_store_pipe,
    rules=_STORE_RULES,
    a2a3=[
        located("src", Space.UB, Space.L1, Space.L0C),
        element_in("src dst", A2A3_ELEMENTS),
        _converts_to((*_BYTES, f16), _BYTES),
        _FITS_THE_FIXPIPE,
    ],
    a5=[
        located("src", Space.UB, Space.L0C),
        _nd_dn_or_nz("src"),
        replace(_FITS_THE_FIXPIPE, at_run=True),
        _converts_to((*_BYTES, f16, bf16), (*_BYTES, f16, bf16, f32, hif8, f8e4m3)),
    ],
    aliases={"atomic": "atomic_type"},
    ignores=["layout"],
    segments="src dst fp pre_quant_scalar",
    note="On a5 a larger view is clipped. From L0C, elements are scaled by preQuantScalar or "
    "by their column's entry in fp, passed through ReLU if asked, and converted to dst's type. "
    "A plain store follows the atomic mode in CTRL, and atomic_add leaves that mode off. " + _PAIRING,
)
def _tstore(
    core: Core,
    src: Tile,
    fp: Tile | None = None,
    pre_quant_scalar: Scalar | None = None,
    *,
    dst: Out[View],
    st_phase: Literal["unspecified", "partial", "final"] = "unspecified",
    atomic_type: Literal["atomic_none", "atomic_add", "add"] = "atomic_none",
    relu_pre_mode: ReluMode = "no_relu",
) -> None:
    place, src = _paired(core, dst, src)
    _store(core, src, place, fp or pre_quant_scalar, st_phase, atomic_type, relu_pre_mode)


def _store(
    core: Core,
    src: Tile,
    place: Place,
    quant: Tile | Cells | None,
    phase: str,
    atomic_type: str,
    relu: ReluMode,
) -> None:
    if phase != "unspecified" and src.type.space is Space.L0C:
        core.fence("unit_flag")
    cells = core.read(src.window(*place.shape))
    if src.type.space is Space.L0C or isinstance(quant, Tile):
        quant = core.read(quant.window(1, place.shape[1])) if isinstance(quant, Tile) else quant
        cells = drain(cells, place.element, quant, relu=relu == "normal_relu")
    atomics.store(
        core, place, cells, None if atomic_type == "atomic_none" else AtomicMode("add", place.element)
    )


def _as_feature_map(dst: View, layout: str, rows: int, cols: int) -> Place:
    """A row is a pixel, and a column a channel. As in the library, pixels follow one another with no gaps."""
    pixel, channel = np.ogrid[:rows, :cols]
    shape, strides = dst.shape, dst.strides
    if layout == "NHWC":
        if shape[0] != 1:
            raise Fault("unsupported", "ptodbg does not model a store in NHWC whose first size is not 1")
        return dst.picks(pixel * strides[3] + channel)
    if layout in ("NCHW", "NCDHW"):
        return dst.picks(channel * strides[2 if layout == "NCHW" else 1] + pixel)
    if layout == "NC1HWC0":
        c0, pixels = shape[4], shape[0] * strides[1] // max(strides[3], 1)
    else:
        c0 = 16 if dst.element is i32 else per_block(dst.element)
        pixels = shape[0] * strides[2] // max(strides[4], 1)
    return dst.picks((channel // c0 * pixels + pixel) * c0 + channel % c0)


@instruction(
    "pto.tstore.conv",
    "channel j of pixel i in dst = src[i, j]",
    pipe=Pipe.FIX,
    rules=[located("src", Space.L0C), located("fp", Space.SCALING), element_in("src", (i32, f32))],
    a2a3=[Rule("dst is in NC1HWC0 or NDC1HWC0", lambda o: o.dst_layout.endswith("C0"))],
    note="TSTORE to a GlobalTensor in the layout of a convolution. Its options are those of pto.tstore.",
)
def _tstore_conv(
    core: Core,
    src: Tile,
    fp: Tile | None = None,
    pre_quant_scalar: Scalar | None = None,
    *,
    dst: Out[View],
    dst_layout: Literal["NC1HWC0", "NDC1HWC0", "NHWC", "NCHW", "NCDHW"],
    st_phase: Literal["unspecified", "partial", "final"] = "unspecified",
    atomic_type: Literal["atomic_none", "atomic_add"] = "atomic_none",
    relu_pre_mode: ReluMode = "no_relu",
) -> None:
    place = _as_feature_map(dst, dst_layout, *src.valid)
    _store(core, src, place, fp or pre_quant_scalar, st_phase, atomic_type, relu_pre_mode)


@instruction(
    "pto.tstore", "dst[row + i, col + j] = src[i, j]", pipe=_store_pipe, rules=[same_element_size("src dst")]
)
def _tstore_at(core: Core, src: Tile, dst: View, offsets: tuple[int, ...]) -> None:
    _tstore(core, src, dst=_from(dst, offsets))


@instruction(
    "pto.tstore.fp",
    "dst[i, j] = src[i, j], scaled by fp[0, j] and converted",
    pipe=Pipe.FIX,
    rules=[located("src", Space.L0C), located("fp", Space.SCALING)],
)
def _tstore_fp(core: Core, src: Tile, fp: Tile, *, dst: Out[View]) -> None:
    _tstore(core, src, fp, dst=dst)


@instruction(
    "pto.tstore.fp", "dst[row + i, col + j] = src[i, j], scaled by fp[0, j] and converted", pipe=Pipe.FIX
)
def _tstore_fp_at(core: Core, src: Tile, fp: Tile, dst: View, offsets: tuple[int, ...]) -> None:
    _tstore(core, src, fp, dst=_from(dst, offsets))
