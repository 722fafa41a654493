"""What each thread holds: numbers, short vectors and pointers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ptodbg.isa.cpp.references import Reference
from ptodbg.isa.cpp.variables import unset
from ptodbg.isa.families import poisoned
from ptodbg.machine.cells import Cells, Made
from ptodbg.machine.code import Frame
from ptodbg.machine.core import Core
from ptodbg.machine.threads import Merge, Threads, is_per_thread, name_threads
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array, i64, is_any_true, u8
from ptodbg.program.findings import Fault, way_to_origin
from ptodbg.program.ops import Variable
from ptodbg.program.types import PointerType, ScalarType, TensorType, Type

OFFSET_BITS = 48
"""A pointer that differs between threads is a number for each: an offset, and above it which base."""
_BASES = "bases of threads' pointers"


def threads_of(core: Core) -> Threads:
    if (threads := core.frame.threads) is None:
        message = f"{core.step.instruction.title} is for the threads of a SIMT function, and none runs here"
        raise Fault("constraint", message, "Move it into a SIMT function, and launch that with its threads.")
    return threads


def even_alone(core: Core, compute: Callable[[], Any], rank: int = 0) -> Any:
    """For what scalar code may do too, as if it were one thread."""
    if core.frame.threads:
        return compute()
    core.frame.threads = Threads.of_block((1, 1, 1))
    try:
        cells = compute()
    finally:
        core.frame.threads = None
    return cells[0] if cells and cells.values.ndim > rank else cells


def for_each(threads: Threads, cells: Cells, rank: int = 0) -> Cells:
    """With the threads' axis, even if they all hold the same. `rank` is that of one thread's value."""
    return cells.broadcast_to((threads.count, *cells.shape[cells.values.ndim - rank :]))


def decided(core: Core, cells: Cells, name: str, what: str) -> Array:
    """Each thread's number, now that something depends on it."""
    if cells.undefined is not None and is_any_true(wrong := cells.undefined & threads_of(core).active):
        message = (
            f"in {name_threads(wrong)}, {name} decides {what}, but it comes from data that was never "
            "set, or is undefined"
        )
        fix = way_to_origin(name, f"[{wrong.argmax()}]" if cells.shape else "")
        core.report("uninitialized", message, fix, "error")
    return cells.values


def alike(keys: Array, active: Array) -> Iterator[tuple[Any, Array]]:
    """Each key that active threads have, with those threads."""
    while is_any_true(active):
        same = active & (keys == (key := keys[active.argmax()].item()))
        yield key, same
        active = active ^ same


# Pointers


def pointers(core: Core, base: Pointer | Reference, offsets: Any = 0) -> Cells:
    """So many bytes on from the base."""
    key = Reference(base.extent, 0) if isinstance(base, Reference) else (base.buffer, base.end)
    bases = core.state.get(_BASES, ())
    if key not in bases:
        bases = core.state[_BASES] = (*bases, key)
    return Cells(np.asarray((bases.index(key) << OFFSET_BITS) + base.offset + offsets, np.int64), i64)


def bases_of(core: Core, held: Cells, active: Array) -> Iterator[tuple[Pointer | Reference, Array, Array]]:
    """Each base that active threads point into, with every thread's offset from it, and those threads."""
    bases = core.state[_BASES]
    for number, mask in alike((held.values + (1 << OFFSET_BITS - 1)) >> OFFSET_BITS, active):
        if not 0 <= number < len(bases):
            raise Fault("out-of-bounds", f"in {name_threads(mask)}, this pointer leads nowhere")
        key = bases[number]
        base = key if isinstance(key, Reference) else Pointer(key[0], u8, end=key[1])
        yield base, held.values - (number << OFFSET_BITS), mask


def spelt_out(core: Core, held: Cells) -> tuple[str, Array]:
    """For showing: the name of what they point into, and each one's byte in it."""
    names, offsets = [], held.values.copy()
    for base, own, mask in bases_of(core, held, ~held.undefined_array):
        names.append(base.extent.name if isinstance(base, Reference) else base.buffer.name)
        names[-1] += "" if mask.all() else f" in {name_threads(mask)}"
        offsets[mask] = own[mask]
    return "; of ".join(names), offsets


# Setting under the mask


def as_held(core: Core, value: Any, type: Type, origin: Made | None = None) -> Cells:
    """What a frame holds, as Cells."""
    if isinstance(value, Cells):
        return value
    if isinstance(type, PointerType):
        return Cells(pointers(core, unset(type) if value is None else value).values, i64, None, origin)
    if isinstance(type, TensorType):
        return poisoned(Cells(np.zeros(type.shape, type.element.dtype), type.element))
    if not isinstance(type, ScalarType):
        raise Fault("unsupported", f"ptodbg does not model a {type} that differs between threads")
    return (
        unset(type)
        if value is None
        else Cells(np.array(value, type.element.dtype), type.element, None, origin)
    )


def merged(active: Array, new: Cells, old: Cells, rank: int = 0) -> Cells:
    """`new` in the active threads, and `old` in the rest."""
    mask, undefined = active.reshape(-1, *(1,) * rank), None
    values = np.where(mask, new.values, old.values.view(new.values.dtype))
    if new.undefined is not None or old.undefined is not None:
        undefined = np.broadcast_to(np.where(mask, new.undefined_array, old.undefined_array), values.shape)
    return Cells(values, new.element, undefined, Merge(active, new, old))


@contextmanager
def setting_only(core: Core, frame: Frame, active: Array, variables: Sequence[Variable]) -> Iterator[None]:
    """Whatever the step gives these variables within it, the other threads keep what they had."""
    step, earlier = core.step, core.step.results or {}
    before = [(each, frame.values[each.slot], frame.born[each.slot]) for each in variables]
    yield
    for variable, old, born in before:
        slot, type = variable.slot, variable.type
        if (new := frame.values[slot]) is old and born == frame.born[slot]:
            continue
        if is_per_thread(old, type) and old.shape[0] != active.size:  # An earlier launch left it.
            old = None
        if not isinstance(type, ScalarType | PointerType | TensorType) and old in (None, "unset"):
            continue
        if not isinstance(new, Cells) and not isinstance(old, Cells | np.generic) and new == old:
            continue
        # Those in the step's results are still connected to their sources.
        if (computed := (step.results or {}).get(slot)) is None or computed is earlier.get(slot):
            computed = as_held(core, new, type)
        kept = earlier.get(slot) or as_held(core, old, type, Made(born, slot))
        cells = merged(active, computed, kept, getattr(type, "rank", 0))
        own, core.frame = core.frame, frame
        core.assign(variable, cells)
        core.frame = own
