"""Gathers and scatters between a tile and a larger array in global memory, by an index along one axis.

The tile stands for the positions from `starts` on, and those from `ends` on are left out. A negative index
counts back from `bound`, and one that is still outside it is passed over.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ptodbg.isa.builtin.shaped import Shaped, name_of, read, read_for
from ptodbg.isa.builtin.shapes import Integers, along_axes
from ptodbg.isa.define.operands import Addresses, Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, masked, steered
from ptodbg.isa.hivm.indirect import UNORDERED, indirect_store, picked
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import INT32, INT64, i1, i64
from ptodbg.program.findings import Fault

_THREADS = 1024
_INDICES = (*INT32, *INT64)
_SKIPS = "A negative index counts back from the bound, and one that is still outside is passed over."
ALONG_AN_AXIS = (
    f"Positions count from offsets and end at index_shape, and the last stride is taken as 1. {_SKIPS} "
    f"A thread that passes over an element also leaves out its later ones, {_THREADS} apart."
)
NEEDS_SIMT = Rule("the chip has SIMT, which came with a5", lambda o: False, at_run=True)


class _Reach(NamedTuple):
    """For each element of the tile, its distance into the array and whether it takes part."""

    distances: Cells
    chosen: Cells


def _reach(
    index: Cells,
    axis: int,
    bound: int,
    strides: Integers,
    starts: Integers,
    ends: Integers,
    limit: int | None = None,
) -> _Reach:
    """`index` has the tile's shape. `limit` is where indices end, if not at the bound."""
    rank = len(index.shape)
    if not (len(strides) == len(starts) == len(ends) == rank and 0 <= axis < rank):
        message = f"a tile of rank {rank} needs that many strides, offsets and ends, and a dim below {rank}"
        raise Fault("constraint", message)
    positions = [at + start for at, start in zip(np.indices(index.shape), starts, strict=True)]
    inside = np.all([at < end for at, end in zip(positions, ends, strict=True)], axis=0)
    others = sum(positions[each] * strides[each] for each in range(rank) if each != axis)
    wrapped = elementwise(lambda i: i.astype(np.int64) + bound * (i < 0), index, to=i64)
    is_valid = (wrapped.values >= 0) & (wrapped.values < (bound if limit is None else limit))
    distances = elementwise(lambda i: i * strides[axis] + others, wrapped)
    return _Reach(distances, Cells(inside & (is_valid | index.undefined_array), i1))


def _until_a_break(core: Core, reach: _Reach) -> _Reach:
    """The library's threads leave their loop at the first element that they pass over."""
    wanted = reach.chosen.values
    turns = np.pad(wanted.ravel(), (0, -wanted.size % _THREADS)).reshape(-1, _THREADS)
    done = np.logical_and.accumulate(turns).ravel()[: wanted.size].reshape(wanted.shape)
    if (lost := wanted & ~done).any():
        message = (
            f"the library leaves out {lost.sum()} valid elements, from {np.argwhere(lost)[0].tolist()} on, "
            "since each thread stops at its first index or position that is out of range"
        )
        core.report("target-dependent", message, f"Keep the tile in range, or to {_THREADS} elements.")
    return reach._replace(chosen=Cells(done, i1))


def from_its_base(core: Core, array: View) -> View:
    if array.lead:
        message = f"the library drops the offset of {name_of(core, array)}, which ptodbg does not model"
        raise Fault("unsupported", message, "Pass the whole memref, and add its offset to the op's.")
    return array


def _gather(core: Core, src: View, reach: _Reach, dst: Cells | View) -> Cells | None:
    """What is passed over stays as it was."""
    cells = steered(core.read(picked(core, from_its_base(core, src), *reach)), reach.distances)
    if not isinstance(dst, View):
        return masked(cells, reach.chosen, dst)
    offsets = np.tensordot(dst.strides, np.indices(dst.shape), axes=1)
    core.write(dst.picks(offsets, reach.chosen.values), cells)
    return None


@instruction(
    "hivm.hir.gatherT",
    "dst[i] = src[i, with index[i] on axis dim]",
    pipe=Pipe.V,
    rules=[same_element("src dst"), element_in("index", _INDICES)],
    a2a3=[NEEDS_SIMT],
    ignores=[MARKS],
    segments="src index dst bound dim src_stride* index_shape* offsets*",
    note=ALONG_AN_AXIS,
)
def gather_along(
    core: Core,
    src: View,
    index: Addresses[Shaped],
    bound: int,
    dim: int,
    src_stride: Integers,
    index_shape: Integers,
    offsets: Integers,
    *,
    dst: Out[Shaped],
) -> Cells | None:
    reach = _reach(read_for(core, dst, index), dim, bound, (*src_stride[:-1], 1), offsets, index_shape)
    return _gather(core, src, _until_a_break(core, reach), dst)


@instruction(
    "hivm.hir.scatterT",
    "dst[i, with index_tile[i] on axis dim] = value[i]",
    pipe=Pipe.V,
    rules=[same_element("value dst"), element_in("index_tile", _INDICES)],
    a2a3=[NEEDS_SIMT],
    ignores=[MARKS],
    segments="dst value index_tile index_boundary dim dst_stride* index_shape* offsets*",
    note=f"{ALONG_AN_AXIS} The one stride of rank 1 does count. {UNORDERED}",
)
def _scatter_along(
    core: Core,
    dst: Out[View],
    value: Shaped,
    index_tile: Addresses[Shaped],
    index_boundary: int,
    dim: int,
    dst_stride: Integers,
    index_shape: Integers,
    offsets: Integers,
) -> None:
    strides = (*dst_stride[:-1], 1) if dst_stride[1:] else dst_stride
    reach = _reach(read_for(core, value, index_tile), dim, index_boundary, strides, offsets, index_shape)
    indirect_store(core, value, *_until_a_break(core, reach), dst=from_its_base(core, dst))


def _spread(core: Core, index: Cells | View, axes: Sequence[int], tile: Cells | View) -> Cells:
    """An index for each slice of the tile, given to all of that slice."""
    if index.shape != tuple(tile.shape[axis] for axis in axes):
        message = f"{name_of(core, index)} does not have an index for each slice of {name_of(core, tile)}"
        raise Fault("constraint", message, "Make their sizes equal along the indexed axes.")
    return along_axes(read(core, index), axes, len(tile.shape)).broadcast_to(tile.shape)


def gather_slices(
    core: Core,
    src: View,
    index: Cells | View,
    bound: int,
    dim: int,
    strides: Integers,
    starts: Integers,
    ends: Integers,
    dst: Cells | View,
) -> Cells | None:
    """The axes of `index` are those of dst from `dim` on. The lists have an entry for each axis of dst."""
    indices = _spread(core, index, range(dim, dim + len(index.shape)), dst)
    return _gather(core, src, _reach(indices, dim, bound, strides, starts, ends), dst)


@instruction(
    "hivm.hir.index_put",
    "dst[i, with index[i[scatter_dim]] on that axis] = value[i]",
    pipe=Pipe.V,
    rules=[
        same_element("value dst"),
        element_in("index", _INDICES),
        Rule(
            "scatter_dim is an axis of value, but not its last",
            lambda o: 0 <= o.scatter_dim < o.value.rank - 1,
            kind="unsupported",
        ),
    ],
    a2a3=[NEEDS_SIMT],
    ignores=[MARKS],
    segments="dst index value scatter_dim bound end_offset* start_offset* dst_stride*",
    note=f"Positions run from start_offset to end_offset. {_SKIPS} At rank 3 the last stride is taken as 1. "
    f"Above it, end_offset limits the index itself along scatter_dim. {UNORDERED}",
)
def _index_put(
    core: Core,
    dst: Out[View],
    index: Addresses[Shaped],
    value: Shaped,
    scatter_dim: int,
    bound: int,
    end_offset: Integers,
    start_offset: Integers,
    dst_stride: Integers,
) -> None:
    rank, ends, limit = len(value.shape), list(end_offset), None
    strides = (*dst_stride[:-1], 1) if rank == 3 else dst_stride
    if rank > 3 and len(ends) == len(start_offset) == rank:
        limit, ends[scatter_dim] = ends[scatter_dim], start_offset[scatter_dim] + value.shape[scatter_dim]
    indices = _spread(core, index, [scatter_dim], value)
    reach = _reach(indices, scatter_dim, bound, strides, start_offset, tuple(ends), limit)
    indirect_store(core, value, *reach, dst=from_its_base(core, dst))


@instruction(
    "hivm.hir.embedding_gather",
    "dst[i, d] = src[index[i], offsets[-1] + d], for rows of numels[-1]",
    pipe=Pipe.V,
    rules=[
        same_element("src dst"),
        element_in("index", _INDICES),
        Rule("dst has one more axis than index", lambda o: o.dst.rank == o.index.rank + 1 > 1),
        Rule(
            "each axis of dst has an entry in offsets and numels",
            lambda o: len(o.offsets) == len(o.numels) == o.dst.rank,
        ),
    ],
    a2a3=[NEEDS_SIMT],
    ignores=[MARKS],
    segments="src index dst bound offsets* numels*",
    note=f"Positions count from offsets and end at numels. {_SKIPS}",
)
def _embedding_gather(
    core: Core,
    src: View,
    index: Addresses[Shaped],
    bound: int,
    offsets: Integers,
    numels: Integers,
    *,
    dst: Out[Shaped],
) -> Cells | None:
    rank, width = len(index.shape), numels[-1]
    if dst.shape[-1] % 2 == 0 and (offsets[-1] or width % 2):
        message = (
            "for rows of even length the library counts the last offset, and the table's rows, in pairs of "
            "elements, and so reads other ones; ptodbg counts elements, as documented"
        )
        core.report("target-dependent", message, "Gather whole rows of a table of even width.")
    return gather_slices(core, src, index, bound, 0, (width, *[0] * (rank - 1), 1), offsets, numels, dst)
