"""A load fills a whole register, even where its data ends sooner and other data begins.

If only such last lanes race, it matters only if they are used. That is found out by going back.
"""

from __future__ import annotations

from dataclasses import dataclass

from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core
from ptodbg.machine.footprint import Footprint
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.program.findings import Finding
from ptodbg.program.ops import Op

MOST_FOLLOWED = 32
"""For each op."""


@dataclass(eq=False)
class Spill:
    finding: Finding
    """What to say if the lanes are used."""
    core: Core
    load: Instruction
    step: int
    """Of the load."""
    may_be_several: bool
    """The rounds of a loop before that step may have raced too."""
    buffer: Buffer
    shared: tuple[int, int]
    is_used: bool | None = None
    """For whoever has gone back, to keep what came of it."""


class Spills:
    def __init__(self) -> None:
        self.by_op: dict[Op, list[Spill]] = {}

    def add(self, op: Op, spill: Spill) -> None:
        spills = self.by_op.setdefault(op, [])
        if len(spills) < MOST_FOLLOWED:
            spills.append(spill)
        else:
            spill.core.assume(
                f"At line {op.span.line}, only the first {MOST_FOLLOWED} races on the last lanes of a load "
                "were followed, to see whether those lanes are used.",
                "Leave a register's room after the data that is loaded.",
            )


def is_in_last_lanes(read: Footprint, shared: tuple[int, int], registers: int) -> bool:
    return read.low < shared[0] and read.high - shared[0] < registers * REGISTER_BYTES
