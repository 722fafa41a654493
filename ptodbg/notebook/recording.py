"""A run as a page keeps it: each step as its difference from the one before, in segments."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from math import inf
from typing import Any

from ptodbg.machine.code import Frame
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Buffer
from ptodbg.machine.threads import Threads, is_per_thread
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.notebook import scene
from ptodbg.notebook.cards import Card, Json
from ptodbg.notebook.store import Store
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import UsageError
from ptodbg.program.types import Space
from ptodbg.replay.breakpoints import Breakpoint, Watchpoint
from ptodbg.replay.execution import Binding
from ptodbg.replay.stepper import Stepper, touches_data
from ptodbg.views.masks import decoded_if_packed, mask_written_under
from ptodbg.views.timeline import MOST_PIPE_EVENTS, PipeEvent, pipe_events

SEGMENT_STEPS = 256
MOST_CELLS_IN_PAGE = 1 << 18
_MOST_REMEMBERED = 64


@dataclass(eq=False)
class _Known:
    """A name's row, which holds until the name is given another value or its bytes are written."""

    value: Any
    row: Json
    low: float = 0
    high: float = inf
    is_stale: bool = False


class Recording:
    def __init__(self, stepper: Stepper) -> None:
        self._execution = execution = stepper.execution
        self.store, self.lines = Store(), scene.Listing(execution)
        self.events: list[PipeEvent] = []
        self._points: dict[Breakpoint | Watchpoint, list[int]] = {
            point: [] for point in stepper.points.values()
        }
        self._segments: list[int] = []
        self._segment: list[Json] = []
        self._scene: Json = {"values": {}}
        self._stops: list[int] = []
        self._data_steps: list[int] = []
        self._bindings: dict[str, Binding] = {}
        self._stack: list[Frame] = []
        self._threads: Threads | None = None
        self._known: dict[Core, dict[str, _Known]] = {}
        self._in_buffer: dict[Buffer, list[_Known]] = {}
        self._planes: dict[Hashable, int] = {}
        self._shapes: dict[Buffer, object] = {}
        self._has_moved = False
        """Whether the last step gave a name another place on the chip, so that the map must be drawn anew."""
        for point in self._points:
            if isinstance(point, Watchpoint):
                point.reset(execution)

    def add_position(self) -> None:
        execution, device = self._execution, self._execution.device
        if self._stops:
            self._follow_step()
        following = device.next_instruction
        starts = following and following.op.starts_statement and self.lines.line_of(following)
        self._stops.append(starts or 0)
        if touches_data(device.last):
            self._data_steps.append(execution.position)
        if not self._has_same_names():
            self._bindings = scene.named_values(execution)
        current = scene.standing_json(execution, self.lines)
        current["step"] = scene.step_json(execution, self.keep_card)
        current["values"] = self._values(self._bindings)
        has_moved = self._has_moved or current["values"].keys() != self._scene["values"].keys()
        if has_moved or current["core"] != self._scene.get("core"):
            current["memory"] = self.store.keep_json(scene.memory_json(execution))
        else:
            current["memory"] = self._scene["memory"]
        if len(self._segment) == SEGMENT_STEPS:
            self._close_segment()
        self._segment.append(_difference(self._scene, current) if self._segment else current)
        self._scene = current

    def keep_card(self, card: Card) -> int:
        return self.store.keep_json(card.as_json(self._keep_planes))

    def _keep_planes(self, card: Card) -> int:
        """The same bytes come again and again: as a result, under each of their names, and as a source."""
        contents = card.drawn
        flags = (
            contents.valid,
            contents.defined,
            contents.never_written,
            card.active,
            card.differs,
            contents.active,
        )
        arrays = (contents.stored, contents.just_written, contents.mask_bits, *flags)
        key = (card.contents.element, contents.form == "access", contents.shape, *map(_fingerprint, arrays))
        if (known := self._planes.get(key)) is None:
            planes = {name: self.store.keep_plane(plane) for name, plane in card.planes().items()}
            known = self._planes[key] = self.store.keep_json(planes)
            if len(self._planes) > _MOST_REMEMBERED:
                del self._planes[next(iter(self._planes))]
        return known

    def finish(self) -> Json:
        """What the page moves by, without unpacking any step."""
        self._close_segment()
        return {
            "segments": self._segments,
            "segmentSteps": SEGMENT_STEPS,
            "stops": self._stops,
            "dataSteps": self._data_steps,
            "points": [scene.point_json(p, self.lines) | {"hits": hits} for p, hits in self._points.items()],
        }

    def _close_segment(self) -> None:
        self._segments.append(self.store.keep_json(self._segment))
        self._segment = []

    def _follow_step(self) -> None:
        execution, step = self._execution, self._execution.device.last
        assert step
        if len(self.events) < MOST_PIPE_EVENTS:
            self.events += pipe_events(step, execution)
        for point, hits in self._points.items():
            if isinstance(point, Watchpoint):
                is_hit = point.change(execution, step) is not None
            else:
                is_hit = execution.device.next_instruction in point.instructions and point.is_hit(execution)
            if is_hit:
                hits.append(step.number)
        for access in step.accesses:
            place = access.place
            if access.is_write:
                self._outdate(place.buffer, place.low, place.high)
            # A mere read may show that an argument is larger than it seemed.
            for argument in execution.arguments if place.buffer.is_argument else ():
                if argument.buffer is place.buffer:
                    shape = execution.shape_of(argument)
                    if self._shapes.get(place.buffer) != shape:
                        self._shapes[place.buffer] = shape
                        self._outdate(place.buffer, -inf, inf)
        if any(edit.position == step.number for edit in execution.edits):
            self._known.clear()

    def _has_same_names(self) -> bool:
        """As in every round of a loop but the first. It spares listing them at each step."""
        step, before, self._stack = self._execution.device.last, self._stack, self._execution.stack()
        if not step or not before or before != self._stack or step.frame is not before[0]:
            return False
        frame, variables = step.frame, step.frame.routine.function.variables
        given = [variables[slot] for slot, born in enumerate(frame.born) if born == step.number]
        return not step.instruction.op.statement and all(
            each.constant is not None or self._bindings.get(each.name) == (each, frame) for each in given
        )

    def _outdate(self, buffer: Buffer, low: float, high: float) -> None:
        for known in self._in_buffer.get(buffer, ()):
            known.is_stale |= known.low < high and low < known.high
        self._in_buffer[buffer] = [known for known in self._in_buffer.get(buffer, ()) if not known.is_stale]

    def _values(self, bindings: dict[str, Binding]) -> dict[str, Json]:
        table, rows = self._known.setdefault(self._execution.core, {}), {}
        self._has_moved = False
        has_new_mask, self._threads = self._execution.threads is not self._threads, self._execution.threads
        for name, binding in bindings.items():
            (variable, frame), known = binding, table.get(name)
            value, born = frame.values[variable.slot], frame.born[variable.slot]
            if known and has_new_mask:
                known.is_stale |= is_per_thread(value, variable.type) or isinstance(value, Pointer)
            if (
                known
                and not known.is_stale
                and known.value is not value
                and _is_same_tile(known.value, value)
            ):
                known.value, known.row = value, known.row | {"born": born}
            elif not known or known.is_stale or known.value is not value or known.row["born"] != born:
                self._has_moved |= _place_on_chip(value) != _place_on_chip(known and known.value)
                if known:
                    known.is_stale = True
                known = table[name] = self._look_at(binding, born)
            rows[name] = known.row
        return rows

    def _look_at(self, binding: Binding, born: int) -> _Known:
        execution, value = self._execution, binding.value
        known = _Known(value, scene.value_row(execution, binding))
        if known.row["text"]:
            return known
        try:
            contents = execution.describe(binding.variable, value, born, MOST_CELLS_IN_PAGE)
        except UsageError as error:
            known.row["card"] = self.keep_card(Card.of_text(binding.variable.name, str(error)))
            return known
        decoded = decoded_if_packed(binding.variable, binding.frame, contents)
        known.row["card"] = self.keep_card(Card(decoded, active=mask_written_under(execution, contents)))
        if place := contents.place:
            self._in_buffer.setdefault(place.buffer, []).append(known)
            # What an open pointer shows of a whole memory reaches as far as has been written.
            is_open = place.buffer.is_whole_memory and getattr(value, "end", 0) is None
            known.low, known.high = place.low, inf if is_open else place.high
        return known


def _is_same_tile(old: object, new: object) -> bool:
    """A loop allocates its tiles anew in each round."""
    if not (isinstance(old, Tile) and isinstance(new, Tile)):
        return False
    return (old.buffer, old.offset, old.type, old.storage) == (new.buffer, new.offset, new.type, new.storage)


def _place_on_chip(value: object) -> object:
    if isinstance(value, Tile | View | Pointer) and value.buffer.space is not Space.GM:
        return (
            value.buffer,
            value.offset,
            value.element,
            getattr(value, "shape", None),
            getattr(value, "end", None),
        )
    return None


def _fingerprint(array: Array | None) -> bytes | None:
    """One element stands for an array that only repeats it."""
    return None if array is None else (array if any(array.strides) else array.flat[:1]).tobytes()


def _difference(before: Json, after: Json) -> Json:
    """A name that has gone is null."""
    old, new = before["values"], after["values"]
    values = {name: row for name, row in new.items() if old.get(name) is not row}
    changed = {key: value for key, value in after.items() if key != "values" and before[key] != value}
    return changed | {"values": values | dict.fromkeys(old.keys() - new.keys())}
