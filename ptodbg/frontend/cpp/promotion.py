"""Promoting the stack slots that a function fills once, as clang does with every parameter.

They are half of a small helper's code. Where nobody steps, a load from one can be just the value stored.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeAlias

from ptodbg.frontend.cpp.llvm import Instruction, Layout, Operand
from ptodbg.program.types import PointerType, ScalarType

Blocks: TypeAlias = dict[str, list[Instruction]]


def promoted(blocks: Blocks) -> Blocks:
    slots = _filled_once(blocks)
    values: dict[str, Any] = {}
    """What each such slot holds, and what each load from one gives."""

    def direct(operand: Operand) -> Operand:
        is_loaded = isinstance(operand.atom, str) and operand.atom in values
        return operand._replace(atom=values[operand.atom]) if is_loaded else operand

    kept: Blocks = {label: [] for label in blocks}
    for label, instructions in blocks.items():
        for each in instructions:
            if (address := _address(each)) not in slots:
                kept[label].append(each)
            elif each.opcode == "store":
                values[address] = direct(each.operands[0]).atom
            elif each.opcode == "load":
                values[each.result] = values[address]
    return {
        label: [replace(each, operands=list(map(direct, each.operands))) for each in instructions]
        for label, instructions in kept.items()
    }


def _filled_once(blocks: Blocks) -> set[str]:
    """By the first block, before any load. Nothing else is done with their addresses."""
    first = next(iter(blocks.values()))
    slots: dict[str, Layout] = {
        each.result: each.type
        for each in first
        if each.opcode == "alloca"
        and isinstance(each.type.held, ScalarType | PointerType)
        and not each.operands
    }
    filled: set[str] = set()
    for instructions in blocks.values():
        for each in instructions:
            address = _address(each)
            if each.opcode == "store":
                is_plain = instructions is first and address not in filled
                is_plain = is_plain and each.operands[0].type is slots.get(address)
                filled.add(address)
            else:
                is_plain = each.opcode == "declare" or (address in filled and each.type is slots.get(address))
            for operand in each.operands[:-1] if address and is_plain else each.operands:
                if isinstance(operand.atom, str):
                    slots.pop(operand.atom, None)
    return slots.keys() & filled


def _address(instruction: Instruction) -> str:
    """The one that it makes, declares, loads from or stores to."""
    if instruction.opcode == "alloca":
        return instruction.result
    is_access = instruction.opcode in ("load", "store", "declare")
    return atom if is_access and isinstance(atom := instruction.operands[-1].atom, str) else ""
