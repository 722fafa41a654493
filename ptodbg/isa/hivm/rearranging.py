"""Ops that fill a shape, or move elements without computing on them."""

from __future__ import annotations

from math import prod
from typing import Any, Literal

import numpy as np

from ptodbg.isa.builtin.shaped import Axes, Operand, Shaped, deliver, deliver_all, name_of, read, read_for
from ptodbg.isa.define.hazards import Apart
from ptodbg.isa.define.operands import Addresses, Governs, InOut, Out, Scalar, Scratch
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import along, concatenate, elementwise, gather, overlay
from ptodbg.isa.hivm.library import (
    SPREAD_AT_ONCE,
    has_rows_off_block,
    is_off_block,
    row_length,
    temp_buffer_holds,
    with_a_scalar_loop,
    works_in_temp_buffer,
)
from ptodbg.isa.hivm.vector_ops import (
    ANY_ELEMENT,
    FP8,
    SIGNED,
    axes_of,
    one_axis_of,
    same_rank,
    vector_op,
    without_fp8,
)
from ptodbg.isa.units.indices import in_range, require_defined
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, Pipe, lanes_of
from ptodbg.machine.values import View
from ptodbg.numerics.elements import FLOATS, INT16, INT32, INTEGERS, Array, bf16, i1, i8, i16, i32, i64
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.types import ShapedType, Space, format_shape

_OFF_BLOCK = "for an operand that starts inside a block or has gaps"
_PIECEMEAL = "it writes dst while any part of a source may still be needed"
_NUMBERS = (*INTEGERS, *FLOATS, bf16)
_OF_2_OR_4_BYTES = (*INT16, *INT32, *FLOATS, bf16)
_ALIKE = (same_element("src dst"), same_rank("src dst"))


def _spreads_from_one(o: Operands) -> bool:
    if not isinstance(o.src, ShapedType):
        return not o.broadcast_dims
    return bool(o.broadcast_dims) and all(o.src.sizes[axis] == 1 for axis in o.broadcast_dims)


def _fill_pipe(o: Operands) -> Pipe:
    """MTE2 for a dst in L1, else V"""
    return Pipe.MTE2 if getattr(o.dst, "space", None) is Space.L1 else Pipe.V


def _spreads_by_scalar(o: Any) -> bool:
    is_one_element = isinstance(o.src, View) and o.src.count == 1 < o.dst.count
    return o.dst.space is not Space.L1 and (is_one_element or is_off_block(o.dst))


def _spreading_scratch(o: Operands) -> int:
    """For a dense dst. A row that ends inside a block is made in whole blocks there, and then packed."""
    dst = o.dst
    if dst.rank != 2 or dst.element.bits not in (16, 32) or len(o.broadcast_dims) != 1:
        return 0
    rows, length = dst.shape
    row = length * dst.element.size
    if 1 in dst.shape or getattr(dst, "strides", None) not in (None, (length, 1)):
        return 0
    if o.broadcast_dims == (0,):
        return rows * round_up(row, BLOCK_BYTES) if row % BLOCK_BYTES else 0
    if row % BLOCK_BYTES:
        return round_up(rows, SPREAD_AT_ONCE) * round_up(row, BLOCK_BYTES)
    is_direct = row == BLOCK_BYTES and not rows % SPREAD_AT_ONCE
    goes_row_by_row = getattr(o.src, "strides", None) not in (None, (1, 1))
    return 0 if is_direct or goes_row_by_row else round_up(rows, SPREAD_AT_ONCE) * BLOCK_BYTES


@vector_op(
    "vbrc",
    "dst = src, repeated along broadcast_dims; a scalar fills it",
    pipe=_fill_pipe,
    rules=[
        element_in("src", ANY_ELEMENT),
        *_ALIKE,
        axes_of("broadcast_dims", "dst"),
        Rule("broadcast_dims lists axes where src has size 1, and none for a scalar", _spreads_from_one),
    ],
    a2a3=[
        without_fp8("dst"),
        temp_buffer_holds(
            "the rows of a dense matrix, in eights along the last axis: a block for each, or all of its "
            "blocks if it ends inside one",
            _spreading_scratch,
        ),
    ],
    segments="src dst temp_buffer*",
    hazards=[
        *works_in_temp_buffer("src"),
        with_a_scalar_loop(
            "for a src of one element, or a dst that starts inside a block", _spreads_by_scalar, is_last=False
        ),
    ],
)
def _vbrc(
    core: Core,
    src: Operand,
    *,
    dst: Out[Shaped],
    temp_buffer: Scratch[View] | None = None,
    broadcast_dims: Axes = (),
) -> Cells | None:
    return deliver(core, dst, read_for(core, dst, src, broadcast_dims))


@vector_op(
    "varange",
    "dst[i, j, …] = offset + i * strides[0] + j * strides[1] + …",
    rules=[
        element_in("dst", (*SIGNED[1:], *FLOATS)),
        Rule("there is a stride for each axis of dst", lambda o: len(o.strides) == o.dst.rank > 0),
        Rule("there is at most one offset", lambda o: len(o.offset) <= 1),
    ],
    segments="dst offset strides",
    hazards=[
        with_a_scalar_loop(
            "for the first block of a dst of one axis", lambda o: o.dst.rank == 1, is_last=False
        )
    ],
)
def _varange(
    core: Core, *, dst: Out[Shaped], strides: tuple[Scalar, ...], offset: tuple[Scalar, ...] = ()
) -> Cells | None:
    def progression(start: Array, *steps: Array) -> Any:
        positions = np.indices(dst.shape, sparse=True)
        return start + sum(position * step for position, step in zip(positions, steps, strict=True))

    start = offset[0] if offset else Cells.of(0, i64)
    return deliver(core, dst, elementwise(progression, start, *strides, to=dst.element))


_STAGED_SIDE, _STAGING_BYTES = 4, 4096
"""64-bit elements cross the last axis in squares of this side, through two areas of temp_buffer."""


def _transposing_scratch(o: Operands) -> int:
    return _STAGING_BYTES if o.src.element.bits == 64 and o.permutation[-1] != o.src.rank - 1 else 0


@vector_op(
    "vtranspose",
    "axis i of dst = axis permutation[i] of src",
    rules=[
        element_in("src", ANY_ELEMENT),
        *_ALIKE,
        Rule("permutation lists each axis of src", lambda o: sorted(o.permutation) == [*range(o.src.rank)]),
    ],
    a2a3=[
        without_fp8("src"),
        temp_buffer_holds(
            f"{_STAGING_BYTES} bytes, if 64-bit elements leave the last axis", _transposing_scratch
        ),
    ],
    ignores=["disable_align"],
    segments="src dst temp_buffer*",
    hazards=[
        *works_in_temp_buffer("src"),
        Apart("dst", "src", _PIECEMEAL, when=lambda o: not o.temp_buffer or max(o.src.shape) > _STAGED_SIDE),
        with_a_scalar_loop("for rows that start inside a block", lambda o: has_rows_off_block(o.src, o.dst)),
    ],
)
def _vtranspose(
    core: Core,
    src: Shaped,
    *,
    dst: Out[Shaped],
    temp_buffer: Scratch[View] | None = None,
    permutation: Axes = (),
) -> Cells | None:
    return deliver(core, dst, read_for(core, dst, src, transpose=permutation))


@vector_op(
    "vflip",
    "dst = src, reversed along flip_axis",
    rules=[element_in("src", _NUMBERS), *_ALIKE, one_axis_of("flip_axis", "src")],
    segments="src dst",
    hazards=[
        Apart("dst", "src", _PIECEMEAL, when=lambda o: o.dst.shape[o.flip_axis] > 1),
        with_a_scalar_loop(on=None),
    ],
)
def _vflip(core: Core, src: Shaped, *, dst: Out[Shaped], flip_axis: int = -1) -> Cells | None:
    return deliver(core, dst, read(core, src).moved(lambda array: np.flip(array, flip_axis)))


@vector_op(
    "vconcat",
    "dst = the sources, end to end along dim",
    rules=[
        one_axis_of("dim", "dst"),
        Rule(
            "there are sources, with dst's element type and rank",
            lambda o: {(type.element, type.rank) for type in o.src} == {(o.dst.element, o.dst.rank)},
        ),
    ],
    segments="src* dst",
)
def _vconcat(core: Core, src: tuple[Shaped, ...], *, dst: Out[Shaped], dim: int) -> Cells | None:
    for source in src:
        _require_alike_across(core, source, dst, dim)
    return deliver(core, dst, concatenate([read(core, source) for source in src], dim))


def _require_alike_across(core: Core, operand: Cells | View, other: Cells | View, axis: int) -> None:
    if np.delete(operand.shape, axis).tolist() != np.delete(other.shape, axis).tolist():
        sizes = " and ".join(f"{name_of(core, x)} is {format_shape(x.shape)}" for x in (operand, other))
        raise Fault("constraint", f"{sizes}, but they may differ only along axis {axis % len(other.shape)}")


@vector_op(
    "vpad",
    "dst = src, with low elements of pad_value before it and high after it along each axis",
    rules=[
        same_element("src dst pad_value"),
        same_rank("src dst"),
        Rule(
            "low and high have a length for each axis",
            lambda o: len(o.low) == len(o.high) == o.src.rank,
            at_run=True,
        ),
    ],
    segments="src dst pad_value low high",
    note="A negative length cuts elements off.",
)
def _vpad(
    core: Core, src: Shaped, *, dst: Out[Shaped], low: Axes, high: Axes, pad_value: Scalar
) -> Cells | None:
    axes = list(zip(low, src.shape, high, strict=True))
    shape = tuple(max(before, 0) + size + max(after, 0) for before, size, after in axes)
    inside = tuple(slice(max(before, 0), max(before, 0) + size) for before, size, _ in axes)
    padded = overlay(pad_value.broadcast_to(shape), inside, read(core, src))
    kept = tuple(slice(max(-before, 0), after if after < 0 else None) for before, _, after in axes)
    return deliver(core, dst, padded[kept])


def _interleaving_scratch(o: Operands) -> int:
    length = row_length(o.src0)
    return round_up(length, SPREAD_AT_ONCE) * BLOCK_BYTES + round_up(
        2 * length * o.src0.element.size, BLOCK_BYTES
    )


@vector_op(
    "vinterleave",
    "dst[…, 2i] = src0[…, i]; dst[…, 2i + 1] = src1[…, i]",
    rules=[
        element_in("src0", ANY_ELEMENT),
        same_element("src0 src1 dst"),
        same_rank("src0 src1 dst"),
        Rule("there are two channels", lambda o: o.interleave_channel_nums == 2),
    ],
    a2a3=[
        temp_buffer_holds(
            "a block for each element in a row of src0, in eights, and a row of dst", _interleaving_scratch
        ),
        without_fp8("dst"),
    ],
    hazards=[
        *works_in_temp_buffer("src0 src1"),
        with_a_scalar_loop(_OFF_BLOCK, lambda o: is_off_block(o.src0, o.src1, o.dst)),
    ],
)
def _vinterleave(
    core: Core,
    src0: Shaped,
    src1: Shaped,
    *,
    dst: Out[Shaped],
    temp_buffer: Scratch[View] | None = None,
    interleave_channel_nums: int = 2,
) -> Cells | None:
    pairs = concatenate([read_for(core, src0, source)[..., None] for source in (src0, src1)])
    *rows, length = src0.shape
    return deliver(core, dst, pairs.reshape(*rows, length * interleave_channel_nums))


@vector_op(
    "vdeinterleave",
    "dst[…, i] = src[…, i * channel_num + c], for the channel c of index_mode, or a dst for each",
    rules=[
        element_in("src", (*_NUMBERS, *FP8)),
        Rule("channel_num is positive", lambda o: o.channel_num > 0),
        Rule(
            "there is a dst for each channel that is taken",
            lambda o: len(o.dst) == (o.channel_num if o.index_mode == "ALL_CHANNELS" else 1),
        ),
        Rule(
            "each dst has src's element type and rank",
            lambda o: {(type.element, type.rank) for type in o.dst} == {(o.src.element, o.src.rank)},
        ),
    ],
    a2a3=[without_fp8("src")],
    segments="src dst*",
    hazards=[with_a_scalar_loop(_OFF_BLOCK, lambda o: is_off_block(o.src, *o.dst))],
)
def _vdeinterleave(
    core: Core,
    src: Shaped,
    *,
    dst: Out[tuple[Shaped, ...]],
    channel_num: int = 2,
    index_mode: Literal["CHANNEL_0", "CHANNEL_1", "ALL_CHANNELS"] = "ALL_CHANNELS",
) -> tuple[Cells, ...]:
    cells = read(core, src)
    channels = range(channel_num) if index_mode == "ALL_CHANNELS" else [int(index_mode[-1])]
    return deliver_all(core, dst, [cells[..., channel::channel_num] for channel in channels])


@vector_op(
    "vgather",
    "dst[…, i] = src[…, indices[…, i]], along gather_axis",
    rules=[
        element_in("src", (i1, i8, *_OF_2_OR_4_BYTES, *FP8)),
        same_element("src dst"),
        same_rank("src indices dst"),
        element_in("indices", (i16, i32)),
        one_axis_of("gather_axis", "src"),
    ],
    a2a3=[
        temp_buffer_holds("a row of indices", lambda o: row_length(o.indices) * o.indices.element.size),
        without_fp8("src"),
    ],
    segments="src indices dst temp_buffer*",
    hazards=[
        *works_in_temp_buffer("src"),
        Apart("dst", "src", _PIECEMEAL, when=lambda o: prod(o.dst.shape) > lanes_of(o.dst.element)),
        with_a_scalar_loop(
            "for a src of one element, or if indices or dst starts inside a block or has gaps",
            lambda o: o.src.shape[-1] == 1 or is_off_block(o.indices, o.dst),
        ),
    ],
)
def _vgather(
    core: Core,
    src: Shaped,
    *,
    indices: Addresses[Shaped],
    dst: Out[Shaped],
    temp_buffer: Scratch[View] | None = None,
    gather_axis: int = -1,
) -> Cells | None:
    _require_alike_across(core, src, dst, gather_axis)
    table, picks = read(core, src), read_for(core, dst, indices)
    require_defined(core, picks, "indices")
    in_range(core, picks, "indices", src.shape[gather_axis], f"the elements of {name_of(core, src)}")
    return deliver(core, dst, gather(table, picks, gather_axis))


@vector_op(
    "vgathermask",
    "dst starts with the elements of src where mask holds; dst_size = how many they are",
    rules=[
        element_in("src", _OF_2_OR_4_BYTES),
        same_element("src dst"),
        same_rank("src mask dst dst_size"),
        element_in("mask", [i1]),
        Rule("src has one axis", lambda o: o.src.rank == 1, kind="unsupported"),
    ],
    segments="src mask outs*",
    note="The rest of dst is kept.",
    hazards=[with_a_scalar_loop("to store the count")],
)
def _vgathermask(
    core: Core, src: Shaped, *, mask: Governs[Shaped], dst: InOut[Shaped], dst_size: Out[Shaped]
) -> tuple[Cells, ...]:
    cells, truths = read_for(core, dst, src), read_for(core, dst, mask)
    kept = gather(cells, along(np.flatnonzero, truths, to=i64))
    count = along(lambda numbers: [np.count_nonzero(numbers)], truths, to=dst_size.element)
    if isinstance(dst, View):
        core.write(dst.window(kept.shape), kept)
        return deliver_all(core, [dst_size], [count])
    return deliver_all(core, (dst, dst_size), (overlay(dst, slice(kept.shape[0]), kept), count))
