"""The record of one step: what it read, wrote, signalled and waited for."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ptodbg.machine.cells import Cells
from ptodbg.machine.code import Frame, Instruction
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe

if TYPE_CHECKING:
    from ptodbg.machine.core import Core


@dataclass(eq=False, slots=True)
class Access:
    place: Place
    cells: Cells
    is_write: bool
    pipe: Pipe
    is_atomic: bool = False


class Channel(NamedTuple):
    """Something that counts signals. Flags, buffer ids, semaphores and queue slots are all built on it."""

    kind: str
    name: str
    scope: Hashable
    """The core or block that it belongs to."""
    initial: int = 0
    """The signals that it holds from the start, such as a queue's free slots."""
    verbs: tuple[str, str] = ("set", "wait")
    """What the program calls a signal and a wait."""

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class Tally(NamedTuple):
    pending: tuple[int, ...]
    """The steps that sent the signals not yet taken, oldest first. 0 stands for an initial one."""
    sent: int = 0
    taken: int = 0


class Need(NamedTuple):
    """One signal that an instruction takes before it runs."""

    channel: Channel
    pipe: Pipe | None = None
    """The pipe that waits, if not the instruction's own."""
    at_least: int = 1
    """How many signals must be pending before it takes its one."""


class Sync(NamedTuple):
    action: Literal["signal", "wait", "barrier", "fence"]
    pipe: Pipe
    channel: Channel | None = None
    cause: int = 0
    """For a wait, the step whose signal it took."""
    detail: str = ""
    """For a fence, what it orders, such as `VST_VLD`."""


class Step:
    """Step N takes the machine from position N-1 to position N."""

    __slots__ = ("core", "events", "frame", "instruction", "number", "operands", "results")

    def __init__(self, number: int, core: Core, frame: Frame, instruction: Instruction) -> None:
        self.number, self.core, self.frame, self.instruction = number, core, frame, instruction
        self.events: list[Access | Sync] = []
        """In the order in which they happened."""
        self.operands: dict[str, Any] | None = None
        """By role, as the instruction received them."""
        self.results: dict[int, Cells] | None = None
        """By slot, still connected to their sources."""

    @property
    def accesses(self) -> list[Access]:
        return [event for event in self.events if isinstance(event, Access)]

    def role(self, place: Place, is_write: bool) -> str | None:
        """The operand through which a place was reached."""
        owner = place.owner
        owners = (owner, getattr(owner, "owner", None) or owner)
        roles = [role for role, value in (self.operands or {}).items() if any(value is o for o in owners)]
        fitting = [role for role in roles if (role in self.instruction.outputs) == is_write]
        return next(iter(fitting or roles), None) if owner else None

    def name_in(self, role: str) -> str:
        """What the program calls the operand in that role."""
        return self.instruction.roles[role].name

    def name(self, place: Place, is_write: bool) -> str:
        """What the program calls the value through which a place was reached."""
        variable = self.instruction.roles.get(self.role(place, is_write) or "")
        return variable.name if variable else place.buffer.name
