"""A core that polls global memory would keep the others from ever writing it, so it must yield.

It yields only once it has provably begun to repeat itself: the same read through the same calls, with the
same values in its frames and the same bytes in its memory. So no program that could end without yielding has
its steps reordered.
"""

from __future__ import annotations

import zlib
from typing import Any, NamedTuple

from ptodbg.machine.cells import Cells
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core, Step
from ptodbg.machine.events import Access
from ptodbg.machine.memory import Place, page_span
from ptodbg.machine.values import Pointer, Tile, View
from ptodbg.program.types import Space

_POLL, _SPIN = "poll", "spin"
LARGEST_POLL_BYTES = 4096


class _Poll(NamedTuple):
    """A read that later ones are compared with. It is replaced after twice as many each time, as in Brent's
    search for cycles, so that a loop over several addresses is found too."""

    site: tuple[Any, ...]
    patience: int
    reads: tuple[Place, ...] = ()
    frames: object = None
    memory: object = None


class Spin(NamedTuple):
    instruction: Instruction
    polled: tuple[tuple[Place, bytes], ...]


def spin_of(core: Core) -> Spin | None:
    """What it is waiting for, unless any of that has changed."""
    spin: Spin | None = core.state.get(_SPIN)
    return spin if spin and all(_bytes(place) == seen for place, seen in spin.polled) else None


def has_begun(step: Step) -> bool:
    """Called after each step that has events."""
    state = step.core.state
    for event in step.events:
        if not isinstance(event, Access):
            if event.channel and event.channel.scope is not step.core:
                state.pop(_POLL, None)
        elif event.place.buffer.space is Space.GM:
            if event.cells.values.nbytes > LARGEST_POLL_BYTES or (event.is_write and not event.is_atomic):
                state.pop(_POLL, None)
            elif not event.is_write and _repeats(step, event):
                return True
    return False


def _repeats(step: Step, read: Access) -> bool:
    core, place = step.core, read.place
    site = step.instruction, place.buffer, place.low, read.cells.values.tobytes()
    poll: _Poll | None = core.state.get(_POLL)
    core.state.pop(_SPIN, None)
    if poll is None or len(poll.reads) >= poll.patience:
        core.state[_POLL] = _Poll(site, min(2 * poll.patience, 1024) if poll else 4)
        return False
    reads = (*poll.reads, place)
    if site != poll.site:
        core.state[_POLL] = _Poll(poll.site, poll.patience, reads, poll.frames, poll.memory)
        return False
    frames = [(frame.pc, [_essence(value) for value in frame.values]) for frame in step.frame.stack()]
    memory = _memory(core, reads) if frames == poll.frames else None
    if memory is None or memory != poll.memory:
        core.state[_POLL] = _Poll(site, poll.patience, reads, frames, memory)
        return False
    del core.state[_POLL]
    core.state[_SPIN] = Spin(step.instruction, tuple((each, _bytes(each)) for each in reads))
    return True


def _essence(value: Any) -> object:
    """A loop makes its values anew in each round."""
    if isinstance(value, Cells):
        return value.values.tobytes() if value.values.nbytes <= LARGEST_POLL_BYTES else value
    if isinstance(value, Tile | View | Pointer):
        return value.buffer, value.offset, getattr(value, "shape", None)
    return value


def _memory(core: Core, polled: tuple[Place, ...]) -> object:
    pages = {
        (buffer, page): zlib.crc32(buffer.data[page_span(page)].data)
        for buffer in core.local.buffers()
        for page in buffer.written
    }
    return pages, {_bytes(place) for place in polled}


def _bytes(place: Place) -> bytes:
    return place.load()[0].tobytes()
