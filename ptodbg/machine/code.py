"""Programs as the machine runs them: flat lists of closures, and frames with an explicit program counter."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ptodbg.machine.cells import Cells
from ptodbg.machine.channels import Need
from ptodbg.machine.targets import Pipe
from ptodbg.machine.threads import Threads
from ptodbg.program.findings import Finding
from ptodbg.program.ops import Function, Item, Op, Variable
from ptodbg.program.traits import Trait, Use


@dataclass(eq=False, slots=True)
class Instruction:
    op: Op
    run: Callable[[Any], None]
    """It takes the Core, as `needs` does."""
    pipe: Pipe = Pipe.S
    formula: str = ""
    roles: dict[str, Variable] = field(default_factory=dict)
    """Its operands under the names that the formula uses."""
    outputs: tuple[str, ...] = ()
    """The roles that it writes to."""
    overwritten: tuple[str, ...] = ()
    """Those of its outputs that it does not read first."""
    needs: Callable[[Any], Sequence[Need]] | None = None
    """The signals that it waits for."""
    extent: int = 1
    """How many instructions, from this one on, go to the pipe as one piece. A vector scope has many."""
    also_on: Sequence[Pipe] = ()
    """The other pipes that have a phase of it."""
    depth: int = 0
    """How many regions of its function enclose it."""
    broken_rule: Finding | None = None
    """A constraint that its operands' types break, which explains any failure to run it."""
    traits: frozenset[Trait] = frozenset()
    uses: Mapping[Use, Sequence[str]] = field(default_factory=dict)
    """The roles that have each use."""
    items: Mapping[str, Item] = field(default_factory=dict)
    """What the text gives for each role: lists and literals too."""
    in_vector_scope: bool = False
    lowers_to: str = ""
    in_threads: bool = False
    """It is SIMT code, which a block's threads run together."""

    @property
    def title(self) -> str:
        """What a message calls it. The user never wrote the ops that C++'s expressions become."""
        return "the statement" if self.op.statement and Trait.EXPRESSION in self.traits else self.op.name

    def has_use(self, role: str | None, use: Use) -> bool:
        return role in self.uses.get(use, ())

    def used_as(self, use: Use) -> list[Item]:
        """The operands that have the use, with each list opened."""
        given = [self.items[role] for role in self.uses.get(use, ()) if role in self.items]
        return [part for item in given for part in (item if isinstance(item, list) else [item])]


@dataclass(eq=False)
class Routine:
    function: Function
    code: list[Instruction] = field(default_factory=list)
    orders_its_pipes: bool = False
    """It has flags or buffer ids. With none, it leaves the order of its pipes to the compiler."""
    is_for_threads: bool = False
    """SIMT code calls it."""


class Frame:
    __slots__ = ("born", "caller", "code", "pc", "routine", "threads", "values")

    def __init__(self, routine: Routine, caller: Frame | None = None) -> None:
        self.routine, self.code, self.caller = routine, routine.code, caller
        self.pc = 0
        self.values: list[Any] = [None] * len(routine.function.variables)
        self.born = [0] * len(self.values)
        """The step that last filled each slot."""
        self.threads: Threads | None = None
        """In SIMT code. `pc` is that of the active ones."""

    def copy(self) -> Frame:
        twin = Frame(self.routine, self.caller)
        twin.pc, twin.values, twin.born = self.pc, self.values.copy(), self.born.copy()
        twin.threads = self.threads
        return twin

    def weight(self, since: int) -> int:
        """Roughly, the bytes that a copy keeps alive and that one made at that position did not."""
        arrays = [
            v.values
            for v, born in zip(self.values, self.born, strict=True)
            if born > since and type(v) is Cells
        ]
        return 200 + 16 * len(self.values) + sum(array.nbytes for array in arrays)

    def stack(self) -> list[Frame]:
        """This frame, then its callers."""
        frames = [self]
        while frames[-1].caller:
            frames.append(frames[-1].caller)
        return frames
