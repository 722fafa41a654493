"""What the micro-instructions that touch memory share: their addresses, and loads and stores under a mask."""

from __future__ import annotations

from dataclasses import replace

from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import reinterpret, steered
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.elements import Array, Element, integer


def advanced(address: Address, byte_count: int) -> Address:
    """As a new value of the program's, which stands in for no operand."""
    if isinstance(address, Pointer):
        return Pointer(address.buffer, address.element, address.offset + byte_count, end=address.end)
    return replace(address, offset=address.offset + byte_count)


def accessed(address: Address, byte_offset: int, post_update: bool) -> Pointer:
    """A post-updating form accesses its base as it is, and adds the offset afterwards."""
    return pointer_of(address).plus_bytes(0 if post_update else byte_offset)


def sized_like(element: Element, size: int) -> Element:
    """The element if it has that size, so that values are shown as the program means them; else raw bits.

    A register moves the whole byte of a bool, which memory would read as 0 or 1.
    """
    return element if element.size == size and element.kind != "bool" else integer(8 * size, signed=False)


def read_lanes(core: Core, src: Pointer, element: Element, lanes: int) -> Cells:
    """With no mask to hold it back, a load may run past the end of an input."""
    place = src.cast(sized_like(element, element.size)).window([lanes])
    return reinterpret(core.read(place, may_overhang=True), element)


def may_be_active(active: Cells) -> Array:
    """An undefined bit of a mask may be set on the chip, whatever it holds here."""
    return active.values if active.undefined is None else active.values | active.undefined


def write_active(core: Core, place: Place, cells: Cells, active: Cells) -> None:
    core.write(place.where(may_be_active(active)), steered(cells, active))


def returns_base(role: str, position: int) -> Rule:
    def holds(operands: Operands) -> bool:
        return all(type == operands[role] for type in operands.results[position:])

    return Rule(f"the updated pointer has the type of {role}", holds)
