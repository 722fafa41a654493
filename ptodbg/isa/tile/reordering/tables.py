"""Gathers from a table in global memory, and scatters to one: by row or by element."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import prod
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.define.hazards import Borrows
from ptodbg.isa.define.operands import Addresses, InOut, Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, laid_out, located, same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise, poisoned, select, steered
from ptodbg.isa.tile.library import LIBRARY_EVENT
from ptodbg.isa.tile.lines import UP_TO_32_BITS, as_indices, unless_elided
from ptodbg.isa.tile.pointwise import scalar_loop
from ptodbg.isa.units.atomics import combine_into, store
from ptodbg.isa.units.ctrl import AtomicMode, atomic_mode
from ptodbg.isa.units.indices import contested, in_range, last_writers, require_defined
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, A5, Pipe, per_block
from ptodbg.machine.values import Tile, View
from ptodbg.numerics.elements import FLOAT8, FLOATS, INT32, Array, f32, i1
from ptodbg.program.findings import Fault
from ptodbg.program.types import Layout, Space, TileType, ViewType

Coalesce: TypeAlias = Literal["row", "elem"]
_NOTE = (
    "Indices are unsigned. An element's index counts from mem's first element, whatever its strides. a5 "
    "takes a table's rows to be packed. a2a3 reads the indices on the scalar pipe, and moves single "
    "elements there."
)


def _read_indices(core: Core, idx: Tile | View, shape: tuple[int, int], coalesce: Coalesce) -> Cells:
    """One for each element, or a column with one for each row."""
    rows, cols = shape if coalesce == "elem" else (shape[0], 1)
    if isinstance(idx, View):
        pitch = idx.strides[-2] if coalesce == "elem" and idx.rank > 1 else cols
        return core.read(idx.pointer.window((rows, cols), (pitch * idx.element.size, idx.element.size)))
    if coalesce == "row" and idx.valid[1] != 1 and not idx.type.elided:
        return core.read(idx.window(1, rows)).transpose()
    return core.read(idx.window(rows, cols))


def _row_pitch(core: Core, mem: View, tile: Tile) -> int:
    pitch, cols = mem.strides[-2] if mem.rank > 1 else mem.count, tile.valid[1]
    if core.target is A5 and tile.type.space is Space.UB and pitch != cols:
        message = f"the table's rows are {pitch} elements apart, but a5 takes them to be packed, {cols} apart"
        core.report("target-dependent", message, "Move whole rows of a dense table.")
        return cols
    return pitch


def _in_fractals(mem: View, row: Array, col: Array) -> Array:
    """Where an element of an NZ table lies. Its first two axes both count fractals across."""
    _, across, _, height, width = mem.shape
    steps = (*np.divmod(col // width, across), row // height, row % height, col % width)
    return np.asarray(sum(step * stride for step, stride in zip(steps, mem.strides, strict=True)))


def _entries(
    core: Core, mem: View, tile: Tile, indices: Cells, coalesce: Coalesce, beyond: str
) -> tuple[Array, Array]:
    """The byte offset in the table for each element of the tile, and which of them are to be accessed."""
    require_defined(core, indices, "idx")
    is_nz = tile.type.space is Space.UB and tile.type.layout is Layout.NZ
    if is_nz and mem.rank != 5:
        raise Fault("constraint", "an NZ tile in UB needs a table in NZ, which has five axes")
    rows = prod(mem.shape[2:4] if is_nz else mem.shape[:-1])
    capacity = rows if coalesce == "row" else mem.count
    numbers, usable = indices.values.astype(np.uint32).astype(np.int64), ~indices.undefined_array
    if beyond == "undefined" or not capacity:
        what = f"the {'rows' if coalesce == 'row' else 'elements'} of {core.step.name_in('mem')}"
        usable = in_range(core, indices, "idx", capacity, what)
    elif beyond == "clamp":
        numbers = numbers.clip(max=capacity - 1)
    elif beyond == "wrap":
        numbers %= capacity
    else:
        usable = usable & (numbers < capacity)
    if is_nz:
        width = max(mem.count // max(rows, 1), 1)
        at = (numbers, np.arange(tile.valid[1])) if coalesce == "row" else np.divmod(numbers, width)
        numbers = _in_fractals(mem, *at)
    elif coalesce == "row":
        numbers = numbers * _row_pitch(core, mem, tile) + np.arange(tile.valid[1])
    return numbers * mem.element.size, np.broadcast_to(usable, numbers.shape)


def _inferred(tile: Tile, idx: Tile | View) -> Coalesce:
    return "elem" if isinstance(idx, Tile) and idx.valid == tile.valid and tile.valid[1] > 1 else "row"


def _idx_fits(role: str) -> Rule:
    def holds(o: Operands) -> bool:
        tile, idx = o[role], o.idx
        if not isinstance(idx, TileType):
            return True
        is_row_major, as_column = idx.layout is Layout.ROW_MAJOR, [(tile.valid_rows, 1), (tile.valid_rows, 0)]
        if not o.has("coalesce"):
            return idx.valid == tile.valid or (is_row_major and idx.valid in as_column)
        if o.coalesce == "elem":
            return bool(idx.valid == tile.valid)
        return (idx.valid[::-1] if is_row_major else idx.valid) in as_column

    text = f"idx has {role}'s valid region, or by row is a row-major 1×R or a column-major R×1"
    return unless_elided(Rule(text, holds))


def _table_rules(role: str) -> list[Rule]:
    return [same_element(f"mem {role}"), element_in("idx", INT32), _idx_fits(role)]


def _index_type(o: Operands) -> dict[str, TileType]:
    return {"idx": as_indices(o.idx)} if isinstance(o.idx, TileType) else {}


def _is_to_l1(o: Operands) -> bool:
    return o.dst.space is Space.L1


def _suits_ub(o: Operands) -> bool:
    is_plain = o.dst.space is Space.UB and o.dst.layout is Layout.ROW_MAJOR
    return (
        is_plain and isinstance(o.idx, TileType) and o.idx.space is Space.UB and not o.idx.layout.is_fractal
    )


def _suits_l1(o: Operands) -> bool:
    dst = o.dst
    is_whole_fractals = dst.fractal == 512 and dst.rows % 16 == 0 and dst.cols % per_block(dst.element) == 0
    return dst.layout is Layout.NZ and is_whole_fractals and isinstance(o.idx, ViewType) and o.has("coalesce")


def _is_scalar_loop(core: Core, tile: Tile, coalesce: Coalesce) -> bool:
    """a2a3 moves single elements on the scalar pipe, and a5 does if there is just one."""
    is_alone = tile.valid == (1, 1) and tile.type.space is Space.UB
    return coalesce == "elem" and (core.target is A2A3 or is_alone)


def _pipes(core: Core, tile: Tile, coalesce: Coalesce) -> tuple[Pipe, Pipe]:
    """The one that reads the indices, and the one that moves the data. Only a5's threads do both."""
    if _is_scalar_loop(core, tile, coalesce):
        return Pipe.S, Pipe.S
    return (core.pipe if core.pipe is Pipe.V else Pipe.S), core.pipe


def _own_flags(role: str, before_rows: str, after_rows: str) -> list[Borrows]:
    def by(coalesce: Coalesce) -> Callable[[Any], bool]:
        def holds(o: Any) -> bool:
            tile = getattr(o, role)
            return tile.type.space is Space.UB and (o.coalesce or _inferred(tile, o.idx)) == coalesce

        return holds

    def is_alone(o: Any) -> bool:
        return by("elem")(o) and getattr(o, role).valid == (1, 1)

    return [
        Borrows(LIBRARY_EVENT, before_rows, after_rows, A2A3, by("row"), "by row"),
        Borrows(LIBRARY_EVENT, "V→S MTE2→S MTE3→S", "S→V S→MTE2 S→MTE3", A2A3, by("elem"), "by element"),
        scalar_loop("for a single element", is_alone, A5),
    ]


def _gather_pipe(o: Operands) -> Pipe:
    """MTE2 on a2a3 or for a dst in L1, else V"""
    return Pipe.MTE2 if _is_to_l1(o) or o.target is A2A3 else Pipe.V


def _scatter_pipe(o: Operands) -> Pipe:
    """MTE3 on a2a3, else V"""
    return Pipe.MTE3 if o.target is A2A3 else Pipe.V


def _is_plain_or_nz(role: str) -> Rule:
    def holds(o: Operands) -> bool:
        tile = o[role]
        is_nz = tile.layout is Layout.NZ and (o.target is A2A3 or tile.space is Space.L1)
        return is_nz or tile.layout is Layout.ROW_MAJOR or tile.elided

    return Rule(f"{role} is row-major, or NZ on a2a3 or in L1", holds)


@instruction(
    "pto.mgather",
    "dst[i, :] = mem[idx[i], :] by row, or dst[i, j] = mem.flat[idx[i, j]] by element",
    pipe=_gather_pipe,
    also_on=[Pipe.S],
    rules=[
        Rule(
            "dst is in L1, or is row-major in UB with idx a plain tile there",
            lambda o: _is_to_l1(o) or _suits_ub(o),
            verifier_only=True,
        ),
        located("dst", Space.UB, Space.L1),
        _is_plain_or_nz("dst"),
        Rule(
            "a dst in L1 is NZ in whole fractals, with idx in global memory and coalesce given",
            lambda o: not _is_to_l1(o) or _suits_l1(o),
        ),
        Rule(
            "there is a scratch exactly when elements are gathered to L1",
            lambda o: o.has("scratch") == (_is_to_l1(o) and o.coalesce == "elem"),
        ),
        same_element("scratch dst"),
        *_table_rules("dst"),
    ],
    a2a3=[element_in("dst", UP_TO_32_BITS)],
    a5=[element_in("dst", (*UP_TO_32_BITS, *FLOAT8))],
    elided=_index_type,
    hazards=[
        *_own_flags("dst", "V→S MTE3→S", "S→MTE2 MTE2→V MTE2→MTE3 S→V S→MTE3"),
        Borrows(LIBRARY_EVENT, "S→MTE2", when=lambda o: o.dst.type.space is Space.L1, case="for a dst in L1"),
    ],
    segments="mem idx dst scratch",
    note=f"{_NOTE} Elements bound for L1 are staged in scratch, in dst's own order.",
)
def _mgather(
    core: Core,
    mem: View,
    idx: Addresses[Tile | View],
    scratch: View | None = None,
    *,
    dst: Out[Tile],
    coalesce: Coalesce | None = None,
    gather_oob: Literal["undefined", "clamp", "wrap", "zero"] = "undefined",
) -> None:
    if not all(dst.valid):
        return
    coalesce = coalesce or _inferred(dst, idx)
    indexing, moving = _pipes(core, dst, coalesce)
    with core.on(indexing):
        indices = _read_indices(core, idx, dst.valid, coalesce)
    offsets, usable = _entries(core, mem, dst, indices, coalesce, gather_oob)
    with core.on(moving):
        picked = core.read(mem.pointer.picks(offsets).where(usable))
    if gather_oob == "zero":
        result = select(elementwise(lambda _: usable, indices, to=i1), picked, Cells.of(0, dst.element))
    else:
        result = poisoned(steered(picked, indices), ~usable)
    if scratch:
        core.write(scratch.pointer.picks(dst.place.offsets() - dst.offset), result)
    with core.on(core.pipe if scratch else moving):
        core.write(dst, result)


_ATOMIC_TYPES = Rule(
    "an atomic works on f32 or 32-bit integers, or adds f16",
    lambda o: (
        o.scatter_atomic_op == "none"
        or o.src.element in (*INT32, *(FLOATS if o.scatter_atomic_op == "add" else [f32]))
    ),
)


@instruction(
    "pto.mscatter",
    "mem[idx[i], :] = src[i, :] by row, or mem.flat[idx[i, j]] = src[i, j] by element",
    pipe=_scatter_pipe,
    also_on=[Pipe.S],
    rules=[
        located("src", Space.UB),
        laid_out("src", Layout.ROW_MAJOR, verifier_only=True),
        _is_plain_or_nz("src"),
        located("idx", Space.UB),
        laid_out("idx", Layout.ROW_MAJOR, Layout.COL_MAJOR),
        *_table_rules("src"),
        Rule(
            "coalesce is given along with any other mode",
            lambda o: (
                o.has("coalesce")
                or (
                    o.scatter_atomic_op == "none"
                    and o.scatter_oob == "undefined"
                    and not o.has("scatter_conflict")
                )
            ),
            verifier_only=True,
        ),
    ],
    a2a3=[
        element_in("src", UP_TO_32_BITS),
        Rule("there is no scatter_conflict", lambda o: not o.scatter_conflict),
        Rule(
            "an atomic adds, on f32, f16, bf16 or signed integers",
            lambda o: (
                o.scatter_atomic_op == "none"
                or (o.scatter_atomic_op == "add" and o.src.element.kind != "uint")
            ),
            at_run=True,
        ),
        replace(_ATOMIC_TYPES, verifier_only=True),
    ],
    a5=[element_in("src", (*UP_TO_32_BITS, *FLOAT8)), _ATOMIC_TYPES],
    hazards=_own_flags("src", "V→S MTE2→S S→MTE3", "MTE3→S MTE3→V MTE3→MTE2"),
    elided=_index_type,
    note=f"{_NOTE} Of those with the same index the last stays, and atomics apply in order. On the "
    "scalar pipe they are not atomic between cores.",
)
def _mscatter(
    core: Core,
    src: Tile,
    idx: Addresses[Tile],
    *,
    mem: InOut[View],
    coalesce: Coalesce | None = None,
    scatter_atomic_op: Literal["none", "add", "max", "min"] = "none",
    scatter_oob: Literal["undefined", "skip", "clamp", "wrap"] = "undefined",
    scatter_conflict: Literal["default", "last"] | None = None,
) -> None:
    if not all(src.valid):
        return
    coalesce = coalesce or _inferred(src, idx)
    indexing, moving = _pipes(core, src, coalesce)
    with core.on(indexing):
        indices = _read_indices(core, idx, src.valid, coalesce)
    offsets, usable = _entries(core, mem, src, indices, coalesce, scatter_oob)
    with core.on(moving):
        cells, entries = steered(core.read(src), indices), mem.pointer.picks(offsets)
        mode = None if scatter_atomic_op == "none" else AtomicMode(scatter_atomic_op, mem.element)
        if moving is Pipe.MTE3 and (mode or atomic_mode(core)):
            store(core, entries.where(usable), cells, mode)
        elif mode is None:
            if scatter_conflict == "default":
                contested(core, cells, offsets, usable)
            core.write(entries.where(last_writers(offsets, usable)), cells)
        else:
            combine_into(core, entries.where(usable), cells, mode)
    if moving is Pipe.S:  # The scalar loop loads, combines and stores, and another core may come between.
        for access in core.step.accesses:
            access.is_atomic = False
