"""Loads and stores that find each element of global memory by an offset of its own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ptodbg.isa.builtin.shaped import Operand, Shaped, deliver, read, read_for
from ptodbg.isa.define.operands import Addresses, Governs, Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.families import elementwise, masked, overlay, steered
from ptodbg.isa.units.indices import contested
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import i1
from ptodbg.program.findings import Fault

_HINTS = (MARKS, "cache", "evict", "isVolatile")
UNORDERED = "Its threads keep no order, so different values for one place are target-dependent."
_BURST = "burst_len promises that indices come in runs, which changes no value."


def enabled(core: Core, like: Cells | View, mask: Cells | View | None) -> Cells:
    if mask is None:
        return Cells.of(True, i1).broadcast_to(like.shape)
    return elementwise(lambda numbers: numbers != 0, read_for(core, like, mask), to=i1)


def picked(core: Core, base: View, offsets: Cells, chosen: Cells) -> Place:
    """What is reached by an undefined offset is left alone."""
    unknown = offsets.undefined_array & chosen.values | chosen.undefined_array
    if unknown.any():
        message = f"{np.count_nonzero(unknown)} of its offsets or mask bits come from memory never written"
        core.report("uninitialized", message, "`why` leads from one of them to its origin.", "error")
    return base.picks(offsets.values, chosen.values & ~unknown)


@instruction(
    "hivm.hir.indirect_load",
    "dst[i] = src[offsets[i]] if mask[i] else other[i]",
    pipe=Pipe.V,
    rules=[same_element("src other dst")],
    ignores=_HINTS,
    segments="src offsets dst mask other",
)
def _indirect_load(
    core: Core,
    src: View,
    offsets: Addresses[Shaped],
    mask: Governs[Shaped] | None = None,
    other: Operand | None = None,
    *,
    dst: Out[Shaped],
) -> Cells | None:
    distances, chosen = read_for(core, dst, offsets), enabled(core, dst, mask)
    cells = steered(core.read(picked(core, src, distances, chosen)), distances)
    return deliver(core, dst, masked(cells, chosen, read_for(core, dst, other) if other else "unspecified"))


@instruction(
    "hivm.hir.gather_load",
    "dst[i] = base[indices[i]] if mask[i] else other[i]",
    pipe=Pipe.V,
    rules=[same_element("base other dst")],
    ignores=_HINTS,
    segments="base indices burst_len mask* other* dst",
    note=_BURST,
)
def _gather_load(
    core: Core,
    base: View,
    indices: Addresses[Shaped],
    burst_len: Scalar,
    mask: Governs[Shaped] | None = None,
    other: Operand | None = None,
    *,
    dst: Out[Shaped],
) -> Cells | None:
    return _indirect_load(core, base, indices, mask, other, dst=dst)


@instruction(
    "hivm.hir.indirect_store",
    "dst[offsets[i]] = src[i] where mask[i]",
    pipe=Pipe.V,
    rules=[same_element("src dst")],
    ignores=_HINTS,
    segments="dst offsets src mask",
    note=UNORDERED,
)
def indirect_store(
    core: Core,
    src: Shaped,
    offsets: Addresses[Shaped],
    mask: Governs[Shaped] | None = None,
    *,
    dst: Out[View],
) -> None:
    distances, chosen = read_for(core, src, offsets), enabled(core, src, mask)
    place, cells = picked(core, dst, distances, chosen), steered(read(core, src), distances, chosen)
    contested(core, cells, distances.values, chosen.values & ~cells.undefined_array)
    core.write(place, cells)


@instruction(
    "hivm.hir.scatter_store",
    "base[indices[i]] = data[i] where mask[i]",
    pipe=Pipe.V,
    rules=[same_element("data base")],
    ignores=_HINTS,
    segments="indices data burst_len mask* base",
    note=f"{_BURST} {UNORDERED}",
)
def _scatter_store(
    core: Core,
    indices: Addresses[Shaped],
    data: Shaped,
    burst_len: Scalar,
    mask: Governs[Shaped] | None = None,
    *,
    base: Out[Shaped],
) -> None:
    if not isinstance(base, View):
        raise Fault("unsupported", "ptodbg models hivm.hir.scatter_store only into a memref")
    indirect_store(core, data, indices, mask, dst=base)


def _strided(
    base: View, shape: Sequence[int], offset: int, strides: Sequence[int], numels: Sequence[int]
) -> tuple[Place, tuple[slice, ...]]:
    """The elements of memory, and the part of the tile that they stand for."""
    if not len(shape) == len(strides) == len(numels):
        raise Fault("constraint", f"a tile of rank {len(shape)} needs that many strides and numels")
    sizes = [max(min(count, size), 0) for count, size in zip(numels, shape, strict=True)]
    place = base.pointer.plus(offset).window(sizes, [stride * base.element.size for stride in strides])
    return place, tuple(map(slice, sizes))


@instruction(
    "hivm.hir.stride_load",
    "dst[i] = src[offset + i · strides] for i below numels, else other",
    pipe=Pipe.V,
    rules=[same_element("src other dst")],
    ignores=_HINTS,
    segments="src dst offset other strides* numels*",
)
def _stride_load(
    core: Core,
    src: View,
    *,
    dst: Out[Shaped],
    offset: int,
    other: Scalar,
    strides: tuple[int, ...],
    numels: tuple[int, ...],
) -> Cells | None:
    place, part = _strided(src, dst.shape, offset, strides, numels)
    return deliver(core, dst, overlay(other.broadcast_to(dst.shape), part, core.read(place)))


@instruction(
    "hivm.hir.stride_store",
    "dst[offset + i · strides] = src[i] for i below numels",
    pipe=Pipe.V,
    rules=[same_element("src dst")],
    ignores=_HINTS,
    segments="dst src offset strides* numels*",
)
def _stride_store(
    core: Core, src: Shaped, *, dst: Out[View], offset: int, strides: tuple[int, ...], numels: tuple[int, ...]
) -> None:
    place, part = _strided(dst, src.shape, offset, strides, numels)
    core.write(place, core.read(src.window(place.shape)) if isinstance(src, View) else src[part])
