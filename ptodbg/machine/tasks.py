"""A host program, and the launches that it makes.

A task runs to its end as soon as it is submitted, before the host goes on. On the chip it may run
whenever those that it waits for have ended, so that order is kept too, for the checks.

Like findings, all this is written once, when the run first gets there. A replayed step finds its task again.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import PurePath
from typing import Literal, NamedTuple, TypeAlias

from ptodbg.machine.core import Core
from ptodbg.machine.journal import Journal
from ptodbg.machine.launch import Launch
from ptodbg.machine.ledger import Ledger
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import Target
from ptodbg.machine.values import View
from ptodbg.program.ops import Op

Direction: TypeAlias = Literal["input", "output", "inout", "untracked"]
KernelIds: TypeAlias = tuple[int | None, int | None, int | None]
"""For the cube core of each block, and for its two vector cores."""


class Operand(NamedTuple):
    name: str
    direction: Direction
    tensor: View


class Task(Launch[Core]):
    """One that only passes dependencies on, or whose predicate is false, has no cores."""

    def __init__(self, host: Host, blocks: int, operands: Sequence[Operand], scalars: Sequence[int]) -> None:
        super().__init__(host.target, host.journal, host.ledger, host.globals, blocks, host.defines)
        self.host, self.assumptions, self.spares = host.cores[0], host.assumptions, host.spares
        self.number, self.operands, self.scalars = len(host.tasks), operands, scalars
        self.name = "dummy"
        """Of its kernels."""
        self.site: Op = self.host.step.instruction.op
        self.submitted_at = self.host.step.number
        self.is_skipped = False
        self.payload: Buffer | None = None
        """The arguments, where a kernel finds them in memory."""
        self.waits_for: set[int] = set()
        self.follows = host.awaited
        """A bit for each task that has certainly ended before it begins."""

    def __str__(self) -> str:
        return f"task {self.number} ({self.name})"

    @property
    def is_one_of_many(self) -> bool:
        return True

    @property
    def submission(self) -> str:
        return f"submitted at {PurePath(self.site.span.source.name).name}:{self.site.span.line}"

    @property
    def lineage(self) -> int:
        """A bit for each task that has certainly ended once it has."""
        return self.follows | 1 << self.number

    def wait_for(self, other: Task) -> None:
        self.waits_for.add(other.number)
        self.follows |= other.lineage


class Host(Launch[Core]):
    """The launch of the host program, on its one core."""

    def __init__(
        self,
        target: Target,
        journal: Journal,
        ledger: Ledger,
        globals: dict[Hashable, Buffer],
        defines: Mapping[str, str],
    ) -> None:
        super().__init__(target, journal, ledger, globals, 1, defines)
        self.dispatch: Callable[[Task, KernelIds], None]
        """Names a task after its kernels, and gives it its cores unless it is skipped."""
        self.clusters: int | None = None
        """How many cube cores the user says that the chip has."""
        self.tasks: list[Task] = []
        self.every_core: list[Core] = []
        """Its own, then those of each task. A core's number is its place here."""
        self.writers: dict[Buffer, list[tuple[View, Task]]] = {}
        """The runtime's tensor map: who was last declared to write each part."""
        self.allocations: dict[Buffer, View] = {}
        """Each tensor that has been made, whole."""
        self.awaited = 0
        """A bit for each task that the host has waited for."""

    @property
    def is_one_of_many(self) -> bool:
        return True

    def add(self, task: Task) -> None:
        self.tasks.append(task)
        for core in task.cores:
            core.number = len(self.every_core)
            self.every_core.append(core)

    def tasks_until(self, position: int) -> list[Task]:
        return self.tasks[: self._count_until(position)]

    def task_at(self, step: int) -> Task | None:
        """The one that this step submits, if the run has taken it before."""
        count = self._count_until(step)
        return self.tasks[count - 1] if count and self.tasks[count - 1].submitted_at == step else None

    def forget(self) -> None:
        """For a run that begins again, and may go another way."""
        self.tasks, self.writers, self.allocations, self.awaited = [], {}, {}, 0
        del self.every_core[1:]

    def _count_until(self, position: int) -> int:
        return bisect_right(self.tasks, position, key=lambda task: task.submitted_at)


def hand_over(host: Core, task: Task) -> None:
    """The task runs next. The host's following instruction must be one that waits."""
    if task.cores:
        host.state[Task] = task


def running_task(core: Core) -> Task | None:
    """Of a host that has submitted one, and has not seen it end."""
    task: Task | None = core.state.get(Task)
    return task if task and not all(each.has_ended for each in reversed(task.cores)) else None
