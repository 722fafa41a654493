"""A launch: one kernel or mixed pair on a grid of blocks, and what its cores share."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Mapping
from typing import Any, Generic, TypeVar

from ptodbg.machine.channels import Channel, Tally
from ptodbg.machine.journal import Journal, Table
from ptodbg.machine.ledger import Ledger
from ptodbg.machine.local import Spares
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import Target
from ptodbg.program.findings import Assumption
from ptodbg.program.ops import Function

CoreT = TypeVar("CoreT")
_MOST_SPARES = 64


class Launch(Generic[CoreT]):
    def __init__(
        self,
        target: Target,
        journal: Journal,
        ledger: Ledger,
        globals: dict[Hashable, Buffer],
        blocks: int,
        defines: Mapping[str, str],
    ) -> None:
        """The first four are the device's."""
        self.target, self.journal, self.ledger, self.globals = target, journal, ledger, globals
        self.blocks = blocks
        self.grid: tuple[int, ...] | None = None
        self.threads: tuple[int, ...] | None = None
        self.dynamic_ub: int | None = None
        """These three are None unless the launch gave them."""
        self.defines = defines
        """The user's definitions. Some choose between readings of an instruction."""
        self.host: CoreT | None = None
        """The core whose program made it, unless the user did."""
        self.cores: list[CoreT] = []
        self.functions: list[Function] = []
        """What the cores of each block start in."""
        self.replays_first_release = False
        """A trace of that release stores a position in the steps that it took, right or wrong."""
        self.assumptions: dict[Assumption, None] = {}
        """Every guess, in the order in which they were made."""
        self.channels = Table[Channel, Tally](journal)
        self.shared = Table[Hashable, Any](journal)
        """For instructions to keep immutable values in, where several cores see them."""
        self.spares: Spares = deque(maxlen=_MOST_SPARES)

    @property
    def is_one_of_many(self) -> bool:
        return False

    def name_of(self, core: CoreT) -> str | None:
        """For a finding. A device's only core needs none."""
        return str(core) if len(self.cores) > 1 or self.is_one_of_many else None

    def tally(self, channel: Channel) -> Tally:
        return self.channels.get(channel) or Tally((0,) * channel.initial)

    def assume(self, what: str, fix: str) -> None:
        self.assumptions.setdefault(Assumption(what, fix))
