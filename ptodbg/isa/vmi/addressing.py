"""What VMI's loads and stores share."""

from __future__ import annotations

from ptodbg.isa.define.rules import each, in_space
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.vector.lanes import mask_of, placed
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES, lanes_of
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.elements import Element, u16
from ptodbg.program.types import Space

COMPACT = (1, 2, 4, 8)
"""A vector of so many lanes is moved as one element for each group, from any address."""
ALIGNMENT = "The address is a multiple of 32 bytes, except where each group is one element."


def is_like(one: Element, other: Element) -> bool:
    """Pointers do not tell a signless integer from a signed one."""
    return one is other or (one.is_integer and other.is_integer and one.size == other.size)


def holds(address: str, vector: str) -> tuple[Rule, Rule]:
    def suits(o: Operands) -> bool:
        return is_like(o[address].element, o[vector].element)

    return in_space(address, Space.UB), Rule(f"{address} holds the elements of {vector}", suits)


def one_register(vector: str) -> Rule:
    return each(
        vector,
        "fits in one register",
        lambda type: type.lanes * type.element.size <= REGISTER_BYTES,
        at_run=True,
        kind="unsupported",
        fix="PTOAS lowers no wider access by blocks. Split it.",
    )


def rows_at(core: Core, address: Address, offset: int, rows: int, size: int, stride: int = 0) -> Place:
    """So many rows of `size` elements, one after another along a single axis."""
    start, unit = pointer_of(address).plus(offset), address.element.size
    require_aligned(core, start, BLOCK_BYTES if size > 1 else unit)
    if rows == 1 or size == 1:
        return start.window([rows * size], [unit if rows == 1 else stride * unit])
    sizes, strides = (rows, size), (stride * unit, unit)
    return Place(start.buffer, start.element, start.offset, sizes, strides, start.owner, (rows * size,))


def first_block(address: Address, offset: int, repeat_stride: int) -> Pointer:
    return pointer_of(address).plus(offset).plus_bytes(u16.wrap(repeat_stride) * BLOCK_BYTES)


def in_a_register(lanes: Cells, element: Element) -> Cells:
    """With zeros after them, as many as a register has of that element."""
    return placed(lanes, slice(len(lanes.values)), lanes_of(element))


def mask_register(mask: Cells, element: Element) -> Cells:
    return mask_of(in_a_register(mask, element))
