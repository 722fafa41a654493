"""Allocating, pushing, popping and freeing entries: on a pipe named by its id, or lowered to a handle."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ptodbg.isa.define.endpoints import numbered
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.sync.queue_setup import PipeHandle, pipe_by_id, require_kind
from ptodbg.isa.tile.descriptors.allocation import with_valid
from ptodbg.isa.units.sync.entries import allocate, await_room, free, pop, push
from ptodbg.isa.units.sync.queues import Direction, Queue, Split
from ptodbg.machine.core import Core, CoreKind
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile, View
from ptodbg.program.findings import Fault, either
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import Space, TileType, Type, ViewType

SPLITS = (
    "split is 0 for none, 1 by rows and 2 by columns; 3 and 4 do the same to an odd number of them. On a5 "
    "what is not split is for vector core 0 alone, and a tile pushed to L1 keeps its layout, so push NZ for "
    "a matmul."
)


def _checked(queue: Queue, split: int) -> Queue:
    if split not in list(Split):
        raise Fault("constraint", f"there is no split {split}", SPLITS)
    if queue.nosplit is not None and bool(queue.nosplit) == bool(split):
        message = f"split is {split}, but {queue.name} has nosplit = {str(bool(queue.nosplit)).lower()}"
        raise Fault("constraint", message)
    return queue


# Rules

_SPLIT = numbered("split", len(Split))
_EVEN_ONLY = each("split", "is 0, 1 or 2", lambda split: 0 <= split < Split.ODD_ROWS)
_HALF = numbered("aiv_subblockid", 2)


def _entry_rules(role: str, *spaces: Space) -> list[Rule]:
    def is_tile(o: Operands) -> bool:
        return isinstance(o[role], TileType)

    return [
        _SPLIT,
        each(role, "is a tile or a tensor view", lambda type: isinstance(type, TileType | ViewType)),
        Rule(f"a tile is in {either(spaces)}", lambda o: not is_tile(o) or o[role].space in spaces),
        Rule("an odd split is of a tile", lambda o: o.split < Split.ODD_ROWS or is_tile(o)),
        Rule(
            "aiv_subblockid is given only for a tile in UB that is split",
            lambda o: not o.has("aiv_subblockid") or (o.split and is_tile(o) and o[role].space is Space.UB),
        ),
        _HALF,
    ]


def _parity_suits_split(o: Operands) -> bool:
    if not (o.split and isinstance(o.tile, TileType) and o.tile.space is Space.L0C):
        return True
    lines = o.tile.valid_rows if o.split in (Split.ROWS, Split.ODD_ROWS) else o.tile.valid_cols
    return bool(lines % 2 == (o.split >= Split.ODD_ROWS))


_PARITY = Rule(
    "the valid rows or columns are even for split 1 and 2, and odd for 3 and 4", _parity_suits_split
)
_VALID_REGION = [
    Rule("valid_row and valid_col come together", lambda o: o.has("valid_row") == o.has("valid_col")),
    Rule(
        "valid_row and valid_col are for a tile whose valid region is dynamic",
        lambda o: not o.has("valid_row") or None in getattr(o.result, "valid_sizes", ()),
    ),
    Rule(
        "an odd split has valid_row and valid_col", lambda o: o.split < Split.ODD_ROWS or o.has("valid_row")
    ),
]

ALLOCATES = "waits for a free slot in GM; the entry is a view of it"
PUSHES = "waits for a free slot and copies the tile there, or takes a global entry as filled; then signals"
_POPS = "waits for the next entry; the result is that tile, or a view of its slot in GM"
FREES = "hands back the slot of the oldest entry popped"
WHEN_FREE = (
    "On a2a3 a tile's slot was freed by its pop, and the producer learns of it half a ring at a time: all "
    "of a ring of 2 at once, and an odd ring singly. On a5 slots are freed singly, since the library's "
    "batches start with credits that would let a push overwrite a slot in use."
)


def _by_id(direction: Direction, producer: CoreKind, consumer: CoreKind, to: str, source: str) -> None:
    to_vector = direction is Direction.TO_VECTOR
    splits = [] if to_vector else [_EVEN_ONLY]
    pushing, receiving = (Pipe.FIX, Pipe.V) if to_vector else (Pipe.MTE3, Pipe.MTE1)

    def end(kind: CoreKind) -> Callable[[Core, int, int], Queue]:
        def queue(core: Core, id: int, split: int) -> Queue:
            require_kind(core, kind, "this end of the pipe")
            return _checked(pipe_by_id(core, id).towards(direction), split)

        return queue

    outlet, inlet = end(producer), end(consumer)

    def popping(o: Operands) -> Pipe:
        return Pipe.MTE2 if o.target is A2A3 else receiving

    @instruction(
        f"pto.talloc_to_{to}",
        ALLOCATES,
        pipe=pushing,
        rules=[_EVEN_ONLY],
        waits=lambda core, o: outlet(core, o.id, o.split).await_slot(core, o.split),
    )
    def talloc(core: Core, *, id: int = 0, split: int, result: ViewType) -> View:
        return allocate(core, outlet(core, id, split), split)

    @instruction(
        f"pto.tpush_to_{to}",
        PUSHES,
        traits=[Trait.CROSSES_CORES],
        pipe=pushing,
        rules=[*splits, *_entry_rules("tile", Space.L0C if to_vector else Space.UB), _PARITY],
        waits=lambda core, o: await_room(core, outlet(core, o.id, o.split), o.tile, o.split),
        note=SPLITS,
    )
    def tpush(
        core: Core, tile: Tile | View, aiv_subblockid: int | None = None, *, id: int = 0, split: int
    ) -> None:
        push(core, outlet(core, id, split), tile, split, aiv_subblockid)

    @instruction(
        f"pto.tpop_from_{source}",
        _POPS,
        traits=[Trait.CROSSES_CORES],
        pipe=popping,
        rules=[*splits, *_entry_rules("result", Space.UB if to_vector else Space.L1), *_VALID_REGION],
        waits=lambda core, o: inlet(core, o.id, o.split).await_entry(core, o.split),
        segments="valid_row valid_col aiv_subblockid" if to_vector else "valid_row valid_col",
        note=SPLITS,
    )
    def tpop(
        core: Core,
        valid_row: int | None = None,
        valid_col: int | None = None,
        *,
        aiv_subblockid: int | None = None,
        id: int = 0,
        split: int,
        result: Type,
        op: Op,
    ) -> Tile | View:
        name = op.results[0].name
        type = with_valid(core, result, name, valid_row, valid_col) if isinstance(result, TileType) else None
        return pop(core, inlet(core, id, split), type, split, aiv_subblockid)

    @instruction(f"pto.tfree_from_{source}", FREES, pipe=popping, rules=[*splits, _SPLIT], note=WHEN_FREE)
    def tfree(core: Core, entry: Tile | View | None = None, *, id: int = 0, split: int) -> None:
        free(core, inlet(core, id, split), split)


_by_id(Direction.TO_VECTOR, "cube", "vector", to="aiv", source="aic")
_by_id(Direction.TO_CUBE, "vector", "cube", to="aic", source="aiv")


def _lowered(core: Core, handle: Any, split: int, *, producing: bool) -> Queue:
    if not isinstance(handle, PipeHandle):
        raise Fault("constraint", "the pipe must come from pto.initialize_l2l_pipe or initialize_l2g2l_pipe")
    if core.kind == "any":
        require_kind(
            core, "cube" if handle.queues[0].to_vector == producing else "vector", "this end of the pipe"
        )
    to_vector = (core.kind == "cube") == producing
    return _checked(handle.towards(Direction.TO_VECTOR if to_vector else Direction.TO_CUBE), split)


def _producing(core: Core, handle: Any, split: int) -> Queue:
    return _lowered(core, handle, split, producing=True)


def _consuming(core: Core, handle: Any, split: int) -> Queue:
    return _lowered(core, handle, split, producing=False)


@instruction(
    "pto.talloc",
    ALLOCATES,
    rules=[_EVEN_ONLY],
    waits=lambda core, o: _producing(core, o.pipe_handle, o.split).await_slot(core, o.split),
)
def _talloc(core: Core, entry: View, pipe_handle: Handle, *, split: int) -> None:
    core.rebind(entry, allocate(core, _producing(core, pipe_handle, split), split))


@instruction(
    "pto.tpush",
    PUSHES,
    traits=[Trait.CROSSES_CORES],
    pipe=lambda o: {Space.L0C: Pipe.FIX, Space.UB: Pipe.MTE3}.get(o.tile.space, Pipe.S),
    rules=[*_entry_rules("tile", Space.L0C, Space.UB), _PARITY],
    waits=lambda core, o: await_room(core, _producing(core, o.pipe_handle, o.split), o.tile, o.split),
    note=SPLITS,
)
def _tpush(
    core: Core, tile: Tile | View, pipe_handle: Handle, aiv_subblockid: int | None = None, *, split: int
) -> None:
    push(core, _producing(core, pipe_handle, split), tile, split, aiv_subblockid)


@instruction(
    "pto.tpop",
    "waits for the next entry; from then on `tile` is that tile, or a view of its slot in GM",
    traits=[Trait.CROSSES_CORES],
    rules=_entry_rules("tile", Space.UB, Space.L1),
    waits=lambda core, o: _consuming(core, o.pipe_handle, o.split).await_entry(core, o.split),
    note=SPLITS,
)
def _tpop(
    core: Core, tile: Tile | View, pipe_handle: Handle, aiv_subblockid: int | None = None, *, split: int
) -> None:
    type = tile.type if isinstance(tile, Tile) else None
    core.rebind(tile, pop(core, _consuming(core, pipe_handle, split), type, split, aiv_subblockid))


@instruction("pto.tfree", FREES, rules=[_SPLIT], note=WHEN_FREE)
def _tfree(core: Core, entry: Tile | View | None = None, pipe_handle: Handle = None, *, split: int) -> None:
    free(core, _consuming(core, pipe_handle, split), split)
