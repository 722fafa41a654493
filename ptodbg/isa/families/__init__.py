"""The ways in which an instruction's elements connect.

A family computes values, lets undefinedness flow with them, and can name the sources of any one element.
Instructions are composed from these, so none of them has to do the last two itself.
"""

from ptodbg.isa.families.mapping import convert, elementwise, masked, poisoned, select, steered
from ptodbg.isa.families.moving import (
    concatenate,
    gather,
    move,
    overlay,
    pack_bits,
    reinterpret,
    unpack_bits,
)
from ptodbg.isa.families.reducing import along, matmul, reduce, scan

__all__ = [
    "along",
    "concatenate",
    "convert",
    "elementwise",
    "gather",
    "masked",
    "matmul",
    "move",
    "overlay",
    "pack_bits",
    "poisoned",
    "reduce",
    "reinterpret",
    "scan",
    "select",
    "steered",
    "unpack_bits",
]
