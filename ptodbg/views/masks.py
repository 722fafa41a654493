"""Compare results are packed eight to a byte. Here they get back the shape that they govern."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ptodbg.debug.contents import Contents
from ptodbg.machine.code import Frame
from ptodbg.machine.values import Tile
from ptodbg.numerics import elements
from ptodbg.program.ops import Variable
from ptodbg.program.types import format_shape

# The role of the packed tile, and that of a tile with the shape that it governs.
_PACKED = {
    "pto.tcmp": ("dst", "src0"),
    "pto.tcmps": ("dst", "src"),
    "pto.tsel": ("mask", "dst"),
    "pto.tsels": ("mask", "dst"),
}


def decoded_if_packed(variable: Variable, frame: Frame, contents: Contents) -> Contents:
    for instruction in frame.code if contents.form == "tile" else ():
        packed, governed = map(instruction.roles.get, _PACKED.get(instruction.op.name, ("", "")))
        if packed is variable and governed and isinstance(tile := frame.values[governed.slot], Tile):
            return _decoded(contents, *tile.valid)
    return contents


def _decoded(packed: Contents, rows: int, cols: int) -> Contents:
    bits = np.unpackbits(packed.stored.view(np.uint8), axis=-1, bitorder="little")[:rows, :cols].view(
        np.bool_
    )
    flags = packed.rearranged(lambda array: array.repeat(packed.element.bits, -1)[:rows, :cols])
    description = f"mask for {format_shape(bits.shape)}, packed in a {packed.description}"
    valid = np.ones(bits.shape, np.bool_)
    return replace(
        flags, form="tensor", description=description, element=elements.i1, stored=bits, valid=valid
    )
