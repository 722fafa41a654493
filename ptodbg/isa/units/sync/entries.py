"""How an entry gets into its slot and out again. Each runs once its wait is over."""

from __future__ import annotations

from dataclasses import replace
from math import prod

from ptodbg.isa.units.fixpipe import VectorCores, shared_out
from ptodbg.isa.units.sync.queues import Queue, Split, latest
from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.findings import Fault
from ptodbg.program.types import Layout, Space, TileType

_SHARING: dict[int, VectorCores] = {
    Split.NONE: "single_mode_vec0",
    Split.ROWS: "dual_mode_split_m",
    Split.COLUMNS: "dual_mode_split_n",
}


def await_room(core: Core, queue: Queue, entry: Tile | View, split: int) -> list[Need]:
    """A global entry already has its slot, from `talloc`."""
    return queue.await_slot(core, split) if isinstance(entry, Tile) else []


def allocate(core: Core, queue: Queue, split: int) -> View:
    return _global_entry(core, queue, latest(core, queue.free(core, split)), split)


def push(core: Core, queue: Queue, entry: Tile | View, split: int, half: int | None) -> None:
    with core.on(queue.producer_pipe):
        if isinstance(entry, View):
            _announce(core, queue, split)
        else:
            _push_tile(core, queue, entry, split, core.subblock if half is None else half)


def pop(core: Core, queue: Queue, type: TileType | None, split: int, half: int | None) -> Tile | View:
    """With no type, a global entry."""
    if type is None:
        return _global_entry(core, queue, latest(core, queue.ready(core, split)), split)
    with core.on(queue.consumer_pipe):
        return _pop_tile(core, queue, type, split, core.subblock if half is None else half)


def free(core: Core, queue: Queue, split: int) -> None:
    """A tile that came through GM gave up its slot there when it was popped."""
    if queue.ring is None or queue.address is None:
        with core.on(queue.consumer_pipe):
            _release(core, queue, split)


def _push_tile(core: Core, queue: Queue, tile: Tile, split: int, half: int) -> None:
    """`half` is the part of a split entry that a vector core supplies."""
    index, cells = latest(core, queue.free(core, split)), core.read(tile)
    if queue.epilogue:
        cells = queue.epilogue.apply(core, cells)
    if queue.ring:
        if queue.epilogue and queue.epilogue.layout is not Layout.ROW_MAJOR:
            raise Fault("unsupported", "ptodbg models acc_push_epilogue through GM only with layout = nz2nd")
        slot = queue.global_slot(index).cast(cells.element)
        core.write(
            _share(core, queue, slot, tile.valid, Split.NONE if queue.to_vector else split, half), cells
        )
    elif queue.to_vector:
        _deliver_to_vector_cores(core, queue, index, tile, cells, split)
    else:
        _deliver_to_cube(core, queue, index, tile, cells, split, half)
    _announce(core, queue, split)


def _pop_tile(core: Core, queue: Queue, type: TileType, split: int, half: int) -> Tile:
    index = latest(core, queue.ready(core, split))
    tile = queue.local_slot(core, index, type, core.subblock)
    if (epilogue := queue.epilogue) and not epilogue.delivers(type):
        message = f"{queue.name} delivers {epilogue.layout} tiles by {epilogue.quant}, but this pops a {type}"
        core.report("constraint", message, "Pop the type that acc_push_epilogue makes.")
    if queue.ring:
        slot = queue.global_slot(index).cast(type.element)
        share = _share(core, queue, slot, tile.valid, split if queue.to_vector else Split.NONE, half)
        core.write(tile, core.read(share))
        _release(core, queue, split)
    return tile


def _global_entry(core: Core, queue: Queue, index: int, split: int) -> View:
    """A vector core's view of a split entry starts at its own half."""
    entry = queue.entry
    if entry is None or queue.address is not None:
        message = f"{queue.name} carries tiles, not global entries"
        raise Fault("constraint", message, "Initialize it with gm_slot_tensor, and no consumer buffer.")
    skipped = {Split.ROWS: prod(entry.shape[-2:]), Split.COLUMNS: prod(entry.shape[-1:])}.get(Split(split), 0)
    offset = queue.global_slot(index).offset + core.subblock * skipped * entry.element.size
    return replace(entry, offset=offset, cut_from=None)


def _announce(core: Core, queue: Queue, split: int) -> None:
    for ready, free in zip(queue.ready(core, split), queue.free(core, split), strict=True):
        if core.launch.tally(ready).sent >= core.launch.tally(free).taken:
            core.report("unbalanced-sync", f"{ready} is pushed with no slot allocated", "Use talloc first.")
        core.signal(ready)


def _release(core: Core, queue: Queue, split: int) -> None:
    for ready, free in zip(queue.ready(core, split), queue.free(core, split), strict=True):
        if core.launch.tally(free).sent >= core.launch.tally(ready).taken:
            message = f"{ready} is freed more often than it was popped"
            core.report("unbalanced-sync", message, "Free each entry once, after its pop.")
        core.signal(free)


def _share(core: Core, queue: Queue, slot: Pointer, valid: tuple[int, int], split: int, half: int) -> Place:
    """One core's part of a slot in GM, which holds the entry's valid region row by row, with no gaps."""
    (rows, cols), is_odd = valid, split in (Split.ODD_ROWS, Split.ODD_COLUMNS)
    start, width = 0, cols
    if split in (Split.ROWS, Split.ODD_ROWS):
        start = half * (rows + is_odd) * cols
    elif split in (Split.COLUMNS, Split.ODD_COLUMNS):
        start, width = half * (cols + is_odd), 2 * cols + is_odd * (2 * half - 1)
    place = slot.plus(start).window(valid, (width * slot.element.size, slot.element.size))
    _require_fit(core, queue, place.high - slot.offset if rows and cols else 0)
    return place


def _deliver_to_vector_cores(
    core: Core, queue: Queue, index: int, acc: Tile, cells: Cells, split: int
) -> None:
    if split not in _SHARING:
        raise Fault("constraint", f"an odd split needs a pipe through GM, which {queue.name} is not")
    if split == Split.COLUMNS and (acc.type.cols % 32 or acc.valid[1] % 32):
        message = f"a split by columns into UB needs a multiple of 32 of them, but the tile is a {acc.type}"
        core.report("constraint", message, "Split by rows, or widen the tile.")
    rows, cols = acc.type.rows // (1 + (split == Split.ROWS)), acc.type.cols // (1 + (split == Split.COLUMNS))
    layout = queue.epilogue.layout if queue.epilogue else Layout.ROW_MAJOR
    type = TileType(Space.UB, cells.element, rows, cols, (rows, cols), layout)
    for lane, part in shared_out(cells, _SHARING[split]).items():
        slot = queue.local_slot(core, index, type, lane)
        place = slot.window(*part.shape)
        _require_fit(core, queue, place.high - slot.offset)
        core.write(place, part)


def _deliver_to_cube(
    core: Core, queue: Queue, index: int, tile: Tile, cells: Cells, split: int, half: int
) -> None:
    """The copy from UB to L1 keeps the tile's layout."""
    down, across = split == Split.ROWS, split == Split.COLUMNS
    shape = tile.type.rows * (1 + down), tile.type.cols * (1 + across)
    type = TileType(Space.L1, tile.element, *shape, shape, tile.type.layout)
    _require_fit(core, queue, type.size)
    (rows, cols), slot = tile.valid, queue.local_slot(core, index, type, 0)
    core.write(slot.window(rows, cols, half * rows * down, half * cols * across), cells)


def _require_fit(core: Core, queue: Queue, size: int) -> None:
    if size > queue.slot_size:
        message = f"the entry takes {size} bytes, but a slot of {queue.name} has {queue.slot_size}"
        core.report("capacity", message, "slot_size is that of the whole entry, before it is split.")
