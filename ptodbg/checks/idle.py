"""A kernel whose guards leave it nothing to do looks, from outside, just like one that worked."""

from __future__ import annotations

from collections.abc import Sequence

from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Sync
from ptodbg.machine.launch import Launch
from ptodbg.machine.memory import Buffer
from ptodbg.machine.observers import Observer, Watch
from ptodbg.program.types import Space


class Idleness(Observer):
    def __init__(self, launch: Launch[Core]) -> None:
        self._launch, self._blocks_left, self._is_idle = launch, launch.blocks, True

    def on_read(self, buffer: Buffer) -> Watch | None:
        """Being asked is enough: it means that the buffer has been reached."""
        self._is_idle &= buffer.space is Space.STACK
        return None

    def synchronise(self, step: Step, event: Sync) -> None:
        self._is_idle = False

    def end_block(self, cores: Sequence[Core]) -> None:
        self._blocks_left -= 1
        if self._is_idle and not self._blocks_left:
            self._launch.assume(
                "The run executed no instruction of the chip: it touched no memory, and set no flag.",
                "An #if or a condition may leave the kernel empty. See --target, -D and the arguments.",
            )
