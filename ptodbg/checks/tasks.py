"""Between tasks: a `race` where nothing makes one wait for the other, and a write to a declared input."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Hashable
from functools import partial

from ptodbg.checks.clocks import Actor
from ptodbg.checks.logs import CONFLICTS, Kind, LogByPlace, Record
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Access
from ptodbg.machine.footprint import Footprint, describe_bytes
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.machine.targets import Pipe
from ptodbg.machine.tasks import Host, Task
from ptodbg.program.types import Space


class _Uses:
    """Of one buffer. Most are in order with all the others, and are never looked at again."""

    def __init__(self) -> None:
        self.tasks: dict[Kind, int] = dict.fromkeys(CONFLICTS, 0)
        """A bit for each that has made such an access."""
        self.unfiled: dict[Hashable, Record] = {}
        self._log = LogByPlace()

    @property
    def log(self) -> LogByPlace:
        for record in self.unfiled.values():
            self._log.add(record)
        self.unfiled.clear()
        return self._log


class TaskRaces(Observer):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._uses: dict[Buffer, _Uses] = {}
        self._actors: dict[Task, Actor] = {}

    def on_read(self, buffer: Buffer) -> Watch | None:
        return (
            partial(self._access, self._uses.setdefault(buffer, _Uses()))
            if buffer.space is Space.GM
            else None
        )

    on_write = on_read

    def _access(self, uses: _Uses, step: Step, access: Access) -> None:
        if not access.place.high:
            return
        host, launch = self._host, step.core.launch
        # ptodbg reads a task's predicate in submitting it, but the runtime does so when the task is ready.
        task = launch if isinstance(launch, Task) else host.task_at(step.number)
        ended = task.lineage if task else host.awaited
        kind: Kind = "atomic" if access.is_atomic else "write" if access.is_write else "read"
        footprint = Footprint.of(access.place)
        checksum = zlib.crc32(access.cells.values.tobytes()) if kind == "write" else None
        if any(uses.tasks[other] & ~ended for other in CONFLICTS[kind]):
            self._compare(uses.log, step, access, kind, footprint, checksum, task, ended)
        if task:  # The host's own access has ended before any later task begins.
            if task not in self._actors:
                self._actors[task] = _TaskActor(step.core, task)
            name = step.name(access.place, access.is_write)
            record = Record(
                self._actors[task], kind, 1, step.number, footprint, step.instruction, name, checksum
            )
            uses.unfiled[task, kind, footprint.key] = record
            uses.tasks[kind] |= 1 << task.number

    def _compare(
        self,
        log: LogByPlace,
        step: Step,
        access: Access,
        kind: Kind,
        footprint: Footprint,
        checksum: int | None,
        task: Task | None,
        ended: int,
    ) -> None:
        def ended_until(actor: Actor, _: Kind) -> int:
            return sys.maxsize if ended >> _task_of(actor).number & 1 else 0

        for record in log.unordered(kind, footprint, checksum, ended_until):
            if checksum is not None and (checksum, footprint.key) == (record.checksum, record.footprint.key):
                continue  # Either order leaves the same bytes.
            if shared := footprint.shared(record.footprint):
                return _report(step, access, task, record, shared)
        return None


class _TaskActor(Actor):
    """All the cores of a task."""

    def __init__(self, core: Core, task: Task) -> None:
        super().__init__(core, Pipe.S)
        self.task = task


def _task_of(actor: Actor) -> Task:
    assert isinstance(actor, _TaskActor)
    return actor.task


def _report(step: Step, access: Access, task: Task | None, record: Record, shared: tuple[int, int]) -> None:
    earlier, who = _task_of(record.actor), task or "the host"
    message = (
        f"{who} {'writes' if access.is_write else 'reads'} {describe_bytes(access.place, *shared)}, which "
        f"{earlier} {'reads' if record.kind == 'read' else 'writes'}, and nothing makes it wait for that task"
    )
    related = [(f"task {earlier.number}'s access", record.instruction.op.span)]
    if task and task.site.span == earlier.site.span:
        related.append(("both are submitted here", task.site.span))
    else:
        related += [
            (f"task {each.number} is submitted here", each.site.span) for each in (earlier, task) if each
        ]
    fix = _cure(access.place.buffer, earlier, task)
    step.core.report_at(step.instruction.op, "race", message, fix, "error", tuple(related))


def _cure(buffer: Buffer, earlier: Task, later: Task | None) -> str:
    def directions(task: Task) -> set[str]:
        return {direction for _, direction, tensor in task.operands if tensor.buffer is buffer}

    if later is None:
        return (
            f"The host waits only for declared writers: pass {buffer.name} to task {earlier.number} as inout."
        )
    explicit = f"Give task {later.number} a dependency on task {earlier.number}"
    lacking = [earlier] if directions(earlier).isdisjoint({"output", "inout"}) else []
    lacking += [later] if directions(later).isdisjoint({"input", "inout"}) else []
    if not lacking:
        return (
            f"{explicit}. The runtime infers none in a manual scope, with manual_dep, or outside their views."
        )
    tasks = " and ".join(f"task {each.number}" for each in lacking)
    return f"{explicit}, or outside a manual scope pass {buffer.name} to {tasks} as inout."


class WrittenInputs(Observer):
    """Of one task. The runtime makes nothing wait for such a write."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def on_write(self, buffer: Buffer) -> Watch | None:
        own = [each for each in self._task.operands if each.tensor.buffer is buffer]
        inputs = [(each.name, Footprint.of(each.tensor.place)) for each in own if each.direction == "input"]
        others = [Footprint.of(each.tensor.place) for each in own if each.direction != "input"]
        return partial(self._examine, inputs, others) if inputs else None

    def _examine(
        self, inputs: list[tuple[str, Footprint]], others: list[Footprint], step: Step, access: Access
    ) -> None:
        footprint, task = Footprint.of(access.place), self._task
        name = next((name for name, its in inputs if footprint.shared(its)), None)
        if name and not any(map(footprint.shared, others)):
            step.core.report_at(
                step.instruction.op,
                "constraint",
                f"{task} writes {name}, which it was given as an input, so no later task waits for this",
                "Pass it with add_inout: in PyPTO, declare the parameter pl.InOut or pl.Out.",
                related=((f"task {task.number} is submitted here", task.site.span),),
            )
