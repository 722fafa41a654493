"""Compare results are packed eight to a byte. Here they get back the shape that they govern."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ptodbg.machine.code import Frame, Instruction
from ptodbg.machine.values import Tile
from ptodbg.numerics import elements
from ptodbg.program.ops import Variable
from ptodbg.program.traits import Use
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import Contents


def decoded_if_packed(variable: Variable, frame: Frame, contents: Contents) -> Contents:
    for instruction in frame.code if contents.form == "tile" else ():
        if variable in instruction.used_as(Use.PACKED):
            tile = frame.values[_governed(instruction, variable).slot]
            if isinstance(tile, Tile):
                return _decoded(contents, *tile.valid)
    return contents


def _governed(instruction: Instruction, packed: Variable) -> Variable:
    """The tile that has an element for each bit: a compare's first source, or a select's result."""
    result = instruction.roles[instruction.outputs[0]]
    return next(iter(instruction.roles.values())) if result is packed else result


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
