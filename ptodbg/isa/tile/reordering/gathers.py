"""Gathers and scatters between tiles: by index, and by a repeating pattern."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers, ResetsMask
from ptodbg.isa.define.operands import Addresses, Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import (
    each,
    element_in,
    located,
    row_major,
    same_element,
    same_element_size,
    same_valid,
)
from ptodbg.isa.define.verify import Operands, Rule, of_the_verifier
from ptodbg.isa.families import overlay, poisoned, reinterpret, steered
from ptodbg.isa.tile.library import LIBRARY_EVENT, extent, pitch, rows_from, within_memory
from ptodbg.isa.tile.lines import UP_TO_32_BITS, as_indices, sized, unless_elided
from ptodbg.isa.tile.pointwise import A5_NUMBERS, NUMBERS
from ptodbg.isa.units.indices import contested, in_range, last_writers, require_defined
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe, lanes_of, per_block
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import (
    FLOAT8,
    INT16,
    INT32,
    Array,
    i32,
)
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Space, TileType

Pattern: TypeAlias = Literal["P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111"]
"""Which of each four elements take part. The rightmost digit is the first element."""
Axis: TypeAlias = Literal["row", "col"]
"""`row` applies the pattern along each row, and `col` picks whole rows."""

_TGATHER_SEGMENTS = "src dst cdst indices tmp k_value"


def _flat_offsets(core: Core, indices: Cells, role: str, tile: Tile, tile_role: str) -> tuple[Array, Array]:
    """Byte offsets for indices that count through the tile's storage, and which of them can be used."""
    size, name = tile.element.size, core.step.name_in(tile_role)
    if indices.element.size == 2:
        indices = reinterpret(indices, indices.element.unsigned)
    usable = in_range(core, indices, role, extent(tile) // size, f"the elements of {name}")
    return indices.values.astype(np.int64) * size, usable


def _has_no_padding(roles: str) -> Rule:
    text = "has/have no columns beyond the valid ones"
    return unless_elided(each(roles, text, lambda tile: tile.valid_sizes[1] in (tile.cols, None)))


def _offsets_in_tmp(o: Any) -> Place | None:
    is_narrow = o.src.element.size == 2
    return rows_from(o.tmp, i32, o.dst.valid, o.dst.storage.cols * i32.size) if is_narrow else None


def _stores_before_it_has_read(o: Any) -> bool:
    """For 32-bit elements a2a3 even builds the offsets in dst."""
    (rows, cols), element = o.dst.valid, o.dst.element
    return bool(rows > 1 or cols > lanes_of(element) or (o.core.target is A2A3 and element.size == 4))


_PIECEMEAL = "it writes dst while any part of src may still be needed"


@instruction(
    "pto.tgather",
    "dst[i, j] = src.flat[indices[i, j]]",
    pipe=Pipe.V,
    rules=[same_element("src dst"), *of_the_verifier(_has_no_padding("indices dst"))],
    a2a3=[
        Rule("there is a tmp", lambda o: o.has("tmp") or o.indices.elided),
        element_in("src", NUMBERS),
        element_in("indices", INT32),
        same_element("indices tmp"),
        same_valid("indices tmp"),
    ],
    a5=[
        element_in("src", (*A5_NUMBERS, *FLOAT8)),
        element_in("indices", (*INT16, *INT32)),
    ],
    elided=lambda o: {"dst": sized(o.indices, element=o.src.element), "indices": as_indices(o.indices)},
    segments=_TGATHER_SEGMENTS,
    hazards=[
        Clobbers(
            "for 16-bit elements, a 32-bit offset in tmp for each element of dst", _offsets_in_tmp, on=A2A3
        ),
        ResetsMask(),
        Apart("tmp", "src", "it puts offsets in tmp before it reads src", on=A2A3),
        Apart("dst", "src", _PIECEMEAL, when=_stores_before_it_has_read),
    ],
    note="An index counts through all of src, its padding included.",
)
def _tgather_by_index(
    core: Core, src: Tile, indices: Addresses[Tile], tmp: Scratch[Tile] | None = None, *, dst: Out[Tile]
) -> None:
    wanted = core.read(indices.window(*dst.valid))
    offsets, usable = _flat_offsets(core, wanted, "indices", src, "src")
    picked = core.read(src.pointer.picks(offsets).where(usable))
    core.write(dst, poisoned(steered(picked, wanted), ~usable))


def _period(pattern: Pattern) -> int:
    return 4 // pattern.count("1")


def _selection(pattern: Pattern, axis: Axis) -> tuple[slice, slice]:
    picks = slice(pattern[::-1].index("1"), None, _period(pattern))
    return (slice(None), picks) if axis == "row" else (picks, slice(None))


def _spaced(valid: tuple[int, int], pattern: Pattern, axis: Axis) -> tuple[int, int]:
    """The region in which the pattern selects this much."""
    rows, cols = valid
    return (rows, cols * _period(pattern)) if axis == "row" else (rows * _period(pattern), cols)


def _axis_of(o: Operands) -> Axis:
    return "col" if o.has("axis") and o.axis == "col" else "row"


def _selects_all_of(dense: str, sparse: str) -> Rule:
    def holds(o: Operands) -> bool:
        return bool(_spaced(o[dense].valid, o.mask_pattern, _axis_of(o)) == o[sparse].valid)

    return Rule(
        f"the pattern selects from {sparse}'s valid region as much as {dense} has", holds, verifier_only=True
    )


def _surplus_rows(o: Any) -> Place | None:
    """The library's loop counts the rows of src, where it should count those selected."""
    rows, cols = o.src.valid
    if o.axis != "col" or not o.dst.buffer.is_whole_memory:
        return None
    return within_memory(o.dst.pointer.window((rows, cols), (pitch(o.dst), o.dst.element.size)))


def _selected_type(o: Operands) -> TileType:
    return sized(o.src, *np.empty(sized(o.src).valid)[_selection(o.mask_pattern, o.axis)].shape)


@instruction(
    "pto.tgather",
    "dst = the columns of src that mask_pattern selects, or with axis col the rows",
    pipe=Pipe.V,
    rules=[
        located("src dst", Space.UB),
        row_major("src dst"),
        same_element_size("src dst"),
        _has_no_padding("dst"),
        unless_elided(_selects_all_of("dst", "src")),
    ],
    a2a3=[each("src", "holds/hold elements of 2 or 4 bytes", lambda tile: tile.element.size in (2, 4))],
    a5=[element_in("src dst", (*A5_NUMBERS, *FLOAT8))],
    elided=_selected_type,
    hazards=[
        Clobbers("with axis col, as many rows from dst on as src has, even past dst's end", _surplus_rows),
        ResetsMask(),
        Apart("dst", "src", _PIECEMEAL, when=lambda o: o.dst.offset > o.src.offset),
    ],
    segments=_TGATHER_SEGMENTS,
    note="A pattern's rightmost digit is the first of each four elements. The bits are copied as they are. "
    "Selected columns are packed row after row, whatever dst's own width. With no axis it selects columns. "
    "In C++, rows of 64-bit elements lie dst's width / the pattern's period apart.",
)
def _tgather_by_pattern(
    core: Core, src: Tile, *, dst: Out[Tile], mask_pattern: Pattern, axis: Axis = "row"
) -> None:
    selection, selected = _selection(mask_pattern, axis), np.zeros(src.valid, np.bool_)
    selected[selection] = True
    result = core.read(src.place.where(selected))[selection]
    is_wide = src.element.size == 8 and axis == "row" and core.step.instruction.op.statement
    row_bytes = pitch(dst) // _period(mask_pattern) if is_wide else result.shape[1] * dst.element.size
    if axis == "col" or row_bytes == pitch(dst) or dst.type.elided:
        core.write(dst.window(*result.shape), result)
    elif packed := rows_from(dst, dst.element, result.shape, row_bytes):
        core.write(packed, result)


def _rest_of_registers(o: Any) -> Place | None:
    (rows, cols), element = o.dst.valid, o.dst.element
    if not (rest := -cols % lanes_of(element)):
        return None
    return within_memory(o.dst.pointer.plus(cols).window((rows, rest), (pitch(o.dst), element.size)))


@instruction(
    "pto.tgatherb",
    "the k-th 32 bytes of dst[i, :] = the 32 bytes of src that start at byte offsets[i, k]",
    pipe=Pipe.V,
    rules=[each("dst", "holds/hold elements of 1, 2 or 4 bytes", lambda tile: tile.element.size <= 4)],
    a2a3=[row_major("dst")],
    elided=lambda o: {"offsets": as_indices(o.offsets)},
    hazards=[
        Clobbers("the rest of each row's last 256 bytes, even past dst's end", _rest_of_registers, on=A2A3),
        Apart(
            "dst",
            "src",
            _PIECEMEAL,
            when=lambda o: o.dst.valid[0] > 1 or o.dst.valid[1] > lanes_of(o.dst.element),
        ),
    ],
    note="Each offset moves a whole block, as on the device, and is a multiple of 32. "
    "The manuals say one element.",
)
def _tgatherb(core: Core, src: Tile, offsets: Addresses[Tile], *, dst: Out[Tile]) -> None:
    (rows, cols), block = dst.valid, per_block(dst.element)
    starts = core.read(offsets.window(rows, ceil_div(cols, block)))
    name = core.step.name_in("src")
    usable = in_range(core, starts, "offsets", extent(src) - BLOCK_BYTES + 1, f"the blocks' starts in {name}")
    for start in starts.values[usable & (starts.values % BLOCK_BYTES != 0)][:1]:
        core.require_aligned(f"a block of {name}", int(start))
    which, within = np.divmod(np.arange(cols), block)
    addresses = starts.values.astype(np.int64)[:, which] + within * dst.element.size
    picked = core.read(src.pointer.cast(dst.element).picks(addresses).where(usable[:, which]))
    core.write(dst, poisoned(steered(picked, starts[:, which]), ~usable[:, which]))


def _covers_src(o: Operands) -> bool:
    return not o.has("indexes") or bool(
        o.dst.valid_rows >= o.src.valid_rows and o.dst.valid_cols >= o.src.valid_cols
    )


def _scattered_types(o: Operands) -> dict[str, TileType]:
    whole = sized(o.src)
    if not o.has("mask_pattern"):
        return {"dst": whole, "indexes": as_indices(o.indexes if o.has("indexes") else whole)}
    return {"dst": sized(whole, *_spaced(whole.valid, o.mask_pattern, _axis_of(o)))}


def _scatter_pipe(o: Operands) -> Pipe:
    """S with indexes on a2a3, else V"""
    return Pipe.S if o.has("indexes") and o.target is A2A3 else Pipe.V


def _is_more_than_a_copy(o: Any) -> bool:
    return bool(o.mask_pattern != "P1111")


@instruction(
    "pto.tscatter",
    "dst = 0, then dst.flat[indexes[i, j]] = src[i, j], or src goes where mask_pattern selects",
    pipe=_scatter_pipe,
    also_on=[Pipe.S],
    rules=[
        Rule(
            "there is either indexes or a mask_pattern", lambda o: o.has("indexes") != o.has("mask_pattern")
        ),
        Rule("axis goes with a mask_pattern", lambda o: o.has("mask_pattern") or not o.has("axis")),
        located("src indexes dst", Space.UB),
        row_major("src indexes dst"),
        same_element("src dst"),
        unless_elided(
            Rule(
                "indexes holds 32-bit integers for elements of 32 bits or more, and 16-bit ones for the rest",
                lambda o: o.indexes.element in (INT32 if o.src.element.size >= 4 else INT16),
            )
        ),
        same_valid("src indexes", verifier_only=True),
        Rule("dst's valid region is at least src's", _covers_src, verifier_only=True),
        _selects_all_of("src", "dst"),
    ],
    a2a3=[element_in("src", UP_TO_32_BITS)],
    a5=[element_in("src", A5_NUMBERS)],
    elided=_scattered_types,
    hazards=[
        Apart("dst", "src indexes", "it clears dst first", when=_is_more_than_a_copy),
        ResetsMask("except with P1111,", _is_more_than_a_copy),
        Borrows(LIBRARY_EVENT, "V→S", "S→V", A2A3, _is_more_than_a_copy, "except with P1111,"),
    ],
    segments="src dst indexes",
    note="All of dst is cleared first, its padding included. An index counts through all of dst, as on the "
    "device; the PTOAS manual says columns. Of equal indices the last stays, which a5 does not promise. a2a3 "
    "scatters in a scalar loop, unless whole rows move.",
)
def _tscatter(
    core: Core,
    src: Tile,
    indexes: Addresses[Tile] | None = None,
    *,
    dst: Out[Tile],
    mask_pattern: Pattern | None = None,
    axis: Axis | None = None,
) -> None:
    is_scalar = core.target is A2A3 and mask_pattern != "P1111" and axis != "col"
    with core.on(Pipe.S if is_scalar else Pipe.V):
        if mask_pattern:
            _scatter_by_pattern(core, src, dst, mask_pattern, axis or "row")
        elif indexes:
            _scatter_by_index(core, src, indexes, dst)


def _scatter_by_pattern(core: Core, src: Tile, dst: Tile, pattern: Pattern, axis: Axis) -> None:
    cells, zero, shape = core.read(src), Cells.of(0, dst.element), _spaced(src.valid, pattern, axis)
    if pattern != "P1111":
        core.write(dst.whole, zero)
    core.write(dst.window(*shape), overlay(zero.broadcast_to(shape), _selection(pattern, axis), cells))


def _scatter_by_index(core: Core, src: Tile, indexes: Tile, dst: Tile) -> None:
    shape = src.valid if indexes.type.elided else indexes.valid
    cells, wanted = core.read(src.window(*shape)), core.read(indexes.window(*shape))
    core.write(dst.whole, Cells.of(0, dst.element))
    require_defined(core, wanted, "indexes")
    offsets, usable = _flat_offsets(core, wanted, "indexes", dst, "dst")
    if core.target is not A2A3:
        contested(core, cells, offsets, usable)
    core.write(dst.pointer.picks(offsets).where(last_writers(offsets, usable)), steered(cells, wanted))
