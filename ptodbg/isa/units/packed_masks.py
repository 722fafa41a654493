"""Masks in memory, a bit for each element.

Each bit is defined or not by itself. A kernel compares whole runs, so its last real elements share a byte
with those of its padding, and must not be spoilt by them.
"""

from __future__ import annotations

from ptodbg.isa.families import pack_bits, unpack_bits
from ptodbg.machine.bits import define_in_part, defined_in_part
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place


def write_bits(core: Core, place: Place, truths: Cells) -> None:
    """`place` is of bytes, and has room for the truths' last axis."""
    core.write(place, pack_bits(truths))
    if truths.undefined is not None and place.inside().all():
        define_in_part(place, truths.undefined)


def read_bits(core: Core, place: Place, *, may_overhang: bool = False) -> Cells:
    """All those of its elements, along the last axis."""
    packed = core.read(place, may_overhang=may_overhang)
    bits = unpack_bits(packed)
    if bits.undefined is None or not isinstance(packed.origin, Place):
        return bits
    return Cells(bits.values, bits.element, bits.undefined & ~defined_in_part(packed.origin), bits.origin)
