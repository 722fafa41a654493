"""The short way for a register loop, each round of which carries on where the last one stopped."""

from __future__ import annotations

from dataclasses import dataclass

from ptodbg.checks.logs import Log, Record
from ptodbg.machine.memory import Place


@dataclass(slots=True)
class Streak:
    """Of one load or store. It holds only until something synchronises, or a new record is made."""

    log: Log
    record: Record
    rivals: list[Record] | None = None
    """All that it could race with, anywhere in the buffer. They grow as the loop goes on."""

    def goes_on_to(self, place: Place, step: int) -> bool:
        """Takes in the access, if it touches the record and none of the rivals."""
        low, high, own = place.low, place.high, self.record.footprint
        if self.rivals is None or not place.is_solid or own.low > high or low > own.high:
            return False
        for rival in self.rivals:
            if rival.footprint.low < high and low < rival.footprint.high:
                return False
        own.low, own.high, self.record.step = min(low, own.low), max(high, own.high), step
        return True
