"""Pointers as integers, and back.

An offset into a whole on-chip memory is a real address. Any other buffer gets a made-up one when a program
first asks for it, so far from the rest that an integer always tells which buffer it is about.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from ptodbg.machine.core import MAX_BUFFER_BYTES, Core
from ptodbg.machine.journal import Table
from ptodbg.machine.launch import Launch
from ptodbg.machine.memory import Buffer
from ptodbg.machine.targets import BLOCK_BYTES
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Element
from ptodbg.program.types import Space

_GLOBAL_SPACING = 4 * MAX_BUFFER_BYTES
_LOCAL_SPACING = 1 << 22  # Several times the largest on-chip memory, yet an address still fits in 32 bits.
UNALLOCATED = "unallocated GM"


def address_of(core: Core, pointer: Pointer) -> int:
    buffer = pointer.buffer
    if buffer.is_whole_memory:
        return pointer.offset
    numbered = _numbered(core, buffer.space)
    if buffer not in numbered:
        numbered = _table(core, buffer.space)[_key(core, buffer.space)] = (*numbered, buffer)
    return (numbered.index(buffer) + 1) * _spacing(buffer.space) + pointer.offset


def reserve_addresses(launch: Launch[Core], buffers: Sequence[Buffer]) -> list[int]:
    """Of buffers in GM, before any core runs."""
    key = "addresses", Space.GM, None
    numbered = launch.shared[key] = (*(launch.shared.get(key) or ()), *buffers)
    return [(numbered.index(buffer) + 1) * _GLOBAL_SPACING for buffer in buffers]


def numbered_pointer(core: Core, address: int, space: Space, element: Element) -> Pointer | None:
    """If the address is one of those made up."""
    numbered, spacing = _numbered(core, space), _spacing(space)
    number = (address + spacing // 2) // spacing
    if 1 <= number <= len(numbered):
        return Pointer(numbered[number - 1], element, address - number * spacing)
    return None


def pointer_at(core: Core, address: int, space: Space, element: Element) -> Pointer:
    if pointer := numbered_pointer(core, address, space, element):
        return pointer
    if space is not Space.GM:
        return Pointer(core.memory(space), element, address)
    # It may be a null pointer that is never used, so only an access is a finding.
    return Pointer(core.allocate(UNALLOCATED, space, 0, "unallocated"), element, address)


def require_aligned(core: Core, pointer: Pointer, alignment: int = BLOCK_BYTES) -> None:
    if pointer.offset % alignment:
        name = core.step.name(pointer.window(()), is_write=False)
        core.require_aligned(f"the access through {name}", pointer.offset, alignment)


def _numbered(core: Core, space: Space) -> tuple[Buffer, ...]:
    return _table(core, space).get(_key(core, space)) or ()


def _table(core: Core, space: Space) -> Table[Hashable, Any]:
    """A host and its tasks agree on addresses in global memory."""
    host = core.launch.host
    return (host if host and space is Space.GM else core).launch.shared


def _key(core: Core, space: Space) -> Hashable:
    """Each block numbers its own on-chip buffers, so that their addresses stay within 32 bits."""
    is_shared = space is Space.GM or core.launch.replays_first_release
    return "addresses", space, None if is_shared else core.block


def _spacing(space: Space) -> int:
    return _GLOBAL_SPACING if space is Space.GM else _LOCAL_SPACING
