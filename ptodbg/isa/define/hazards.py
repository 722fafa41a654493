"""What an instruction does to memory beyond its formula: its scratch space, and operands that must not meet.

ptodbg computes a result whole and then stores it. The chip works through it piece by piece, so operands that
share bytes can spoil each other.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from ptodbg.isa.families import poisoned
from ptodbg.machine.core import Core
from ptodbg.machine.events import Access
from ptodbg.machine.footprint import Footprint, describe_bytes
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import REGISTER_BYTES, Target
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import either


@dataclass(frozen=True)
class Clobbers:
    """Bytes that the device writes on its way to the result, and leaves undefined."""

    text: str
    """Completes "it clobbers …"."""
    place: Callable[[Any], Place | None]
    """From the operands' values by role, and `core`. It is the device's, even where that overruns `tmp`."""
    on: Target | None = None

    def __str__(self) -> str:
        return f"it clobbers {self.text}"


@dataclass(frozen=True)
class Apart:
    """What the instruction writes through one role may share no byte with its accesses through others."""

    written: str
    others: str
    because: str
    """Completes "because …"."""
    on: Target | None = None
    when: Callable[[Any], object] = lambda operands: True
    """From the operands' values by role, for a hazard that only one of the device's paths has."""

    def __str__(self) -> str:
        return f"{self.written} must not overlap {either(self.others.split())}, because {self.because}"


Hazard = Clobbers | Apart


def apply_hazards(core: Core, hazards: Sequence[Hazard]) -> None:
    """After the instruction's body."""
    step = core.step
    operands, accesses = SimpleNamespace(core=core, **step.operands or {}), step.accesses
    results = [access for access in accesses if access.is_write]
    for hazard in hazards:
        if isinstance(hazard, Clobbers) and (place := hazard.place(operands)):
            accesses.append(Access(place, core.poison(place.element), True, core.pipe))
            core.clobber(_without(place, results))
    for hazard in hazards:
        if isinstance(hazard, Apart) and hazard.when(operands):
            _keep_apart(core, hazard, accesses, results)


def check_streaming(core: Core) -> None:
    """The vector unit reads and writes a register's worth at a time, in order, so a write may come too soon.

    That spares a result on its own source, a narrower one, and one that starts below it.
    """
    accesses = core.step.accesses
    for write in accesses:
        dst = write.place
        for read in accesses if write.is_write and write.cells.origin else ():
            src = read.place
            if src.buffer is not dst.buffer or src.high <= dst.low or dst.high <= src.low or read.is_write:
                continue
            if src.shape == dst.shape and not _coincide(src, dst) and _is_written_too_soon(src, dst):
                shared = max(src.low, dst.low), min(src.high, dst.high)
                because = f"it writes {REGISTER_BYTES} bytes at a time, before it has read the rest"
                return _spoil(core, write, read, shared, because, [write])
    return None


def _without(place: Place, results: Sequence[Access]) -> Place:
    """The result is written last, so it stands wherever the two share bytes."""
    for result in results:
        if result.place.buffer is place.buffer and Footprint.of(place).shared(Footprint.of(result.place)):
            place = place.where(~np.isin(place.offsets(), result.place.byte_offsets()))
    return place


def _keep_apart(core: Core, apart: Apart, accesses: Sequence[Access], results: Sequence[Access]) -> None:
    roles = {access: core.step.role(access.place, access.is_write) for access in accesses}
    for write in (access for access in accesses if access.is_write and roles[access] == apart.written):
        for other in accesses:
            is_named = other is not write and roles[other] in apart.others.split()
            if not (is_named and other.place.buffer is write.place.buffer):
                continue
            if shared := Footprint.of(write.place).shared(Footprint.of(other.place)):
                return _spoil(core, write, other, shared, apart.because, results)
    return None


def _coincide(one: Place, other: Place) -> bool:
    return one.is_strided and (one.start, one.strides, one.high) == (other.start, other.strides, other.high)


def _is_written_too_soon(src: Place, dst: Place) -> bool:
    lanes = REGISTER_BYTES // max(src.element.size, dst.element.size)
    width = src.shape[-1] if src.shape else 1
    number = np.arange(src.offsets().size)
    turns = (number // width * width + number % width // lanes).reshape(src.shape)

    def turn_of_each_byte(place: Place) -> Array:
        return np.repeat(turns.ravel() if place.active is None else turns[place.active], place.element.size)

    _, read, written = np.intersect1d(src.byte_offsets(), dst.byte_offsets(), return_indices=True)
    return bool((turn_of_each_byte(dst)[written] < turn_of_each_byte(src)[read]).any())


def _spoil(
    core: Core, write: Access, other: Access, shared: tuple[int, int], because: str, results: Sequence[Access]
) -> None:
    step = core.step
    written, its = step.name(write.place, True), step.name(other.place, other.is_write)
    names = f"{written} is both operands" if written == its else f"{written} and {its} overlap"
    message = (
        f"{names} at {describe_bytes(write.place, *shared)}. On {core.target} the result of "
        f"{step.instruction.op.name} is then undefined, because {because}"
    )
    core.report("overlap", message, f"Give {written} memory of its own.")
    for result in results:
        result.cells = poisoned(result.cells)
        result.place.store(result.cells.values, result.cells.undefined)
