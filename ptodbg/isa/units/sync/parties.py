"""Sets of cores. Every block has the same cores, so a set is counted out, and never searched for."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ptodbg.machine.core import Core


class Party(NamedTuple):
    """The same cores of each of some blocks, ranked in the launch's order."""

    seats: tuple[int, ...]
    """Their places in a block."""
    first_block: int
    size: int

    @classmethod
    def of_launch(cls, core: Core, belongs: Callable[[Core], bool]) -> Party:
        seats = cls.of_block(core, belongs).seats
        return cls(seats, 0, len(seats) * core.launch.blocks)

    @classmethod
    def of_block(cls, core: Core, belongs: Callable[[Core], bool]) -> Party:
        seats = tuple(seat for seat, sibling in enumerate(core.siblings) if belongs(sibling))
        return cls(seats, core.block, len(seats))

    def has(self, core: Core) -> bool:
        return core.siblings.index(core) in self.seats and 0 <= self.rank(core) < self.size

    def rank(self, core: Core) -> int:
        return (core.block - self.first_block) * len(self.seats) + self.seats.index(core.siblings.index(core))

    def member(self, core: Core, rank: int) -> Core:
        """`core` is any of the launch."""
        block, seat = divmod(rank, len(self.seats))
        return core.launch.cores[(self.first_block + block) * len(core.siblings) + self.seats[seat]]

    def members(self, core: Core) -> list[Core]:
        return [self.member(core, rank) for rank in range(self.size)]
