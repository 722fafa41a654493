"""THISTOGRAM: one digit of a radix selection."""

from __future__ import annotations

import numpy as np

from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import ONLY_ON_A5, element_in, located, same
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.lines import plain
from ptodbg.isa.units.reduce import BYTE_VALUES, histogram
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import INT8, INT16, INT32, Array, i1, u8
from ptodbg.program.types import Layout, Space


def _chosen_byte(byte: int | None, is_msb: bool | None) -> int:
    """`isMSB` is the older way to choose byte 0 or 1."""
    return byte if byte is not None else 1 if is_msb is None else int(is_msb)


def _idx_fits(o: Operands) -> bool:
    src, idx, higher = o.src, o.idx, 3 - _byte_of(o)
    if src.element.size == 2:
        is_column = idx.layout is Layout.COL_MAJOR and idx.shape == (src.rows, 1)
        return bool(is_column and idx.valid_rows == src.valid_rows)
    is_rows = idx.layout is Layout.ROW_MAJOR and idx.shape == (higher, src.cols)
    return bool(
        not higher or (is_rows and idx.valid_cols == src.valid_cols and idx.valid_rows in (0, higher))
    )


def _byte_of(o: Operands) -> int:
    return _chosen_byte(*(o[name] if o.has(name) else None for name in ("byte", "is_msb")))


def _digits(src: Cells, byte: int) -> Cells:
    return elementwise(lambda numbers: numbers >> 8 * byte & 0xFF, src, to=u8)


def _still_counted(counted: Array, digits: Array, wanted: Array) -> Array:
    return np.asarray(counted & (digits == wanted.astype(np.uint8)))


@instruction(
    "pto.thistogram",
    "dst[i, b] = how many of src[i, :] have that byte <= b, and their higher bytes as in idx",
    pipe=Pipe.V,
    a2a3=[ONLY_ON_A5],
    a5=[
        *plain("src dst"),
        located("idx", Space.UB),
        element_in("src", (*INT16, *INT32)),
        element_in("idx", INT8),
        element_in("dst", INT32),
        Rule("byte is one that src's elements have", lambda o: 0 <= _byte_of(o) < o.src.element.size),
        Rule("byte and isMSB agree", lambda o: o.byte == o.is_msb),
        same("src dst", "rows and valid rows", lambda tile: (tile.rows, tile.valid_rows), verifier_only=True),
        Rule(
            "dst has 256 valid columns",
            lambda o: o.dst.cols >= BYTE_VALUES and not 0 < o.dst.valid_cols < BYTE_VALUES,
        ),
        Rule(
            "idx is a column-major column for a 16-bit src, or has a row as wide as src for each higher byte",
            _idx_fits,
            verifier_only=True,
        ),
        Rule(
            "idx has one column for a 16-bit src, or a row for each higher byte",
            lambda o: o.idx.cols == 1 if o.src.element.size == 2 else o.idx.rows >= 3 - _byte_of(o),
        ),
    ],
    aliases={"isMSB": "is_msb"},
    note="The counts are cumulative, as in upstream's expected values; its prose says counts per bin. A "
    "16-bit src's row i is filtered by idx[i, 0]; a 32-bit src's byte 3 by idx[0, 0], byte 2 by idx[1, 0] "
    "and byte 1 by idx[2, 0].",
)
def _thistogram(
    core: Core,
    src: Tile,
    idx: Tile,
    *,
    dst: Out[Tile],
    byte: int | None = None,
    is_msb: bool | None = None,
) -> None:
    rows, top, byte = src.valid[0], src.element.size - 1, _chosen_byte(byte, is_msb)
    if not (rows and 0 <= byte <= top):
        return
    values = core.read(src)
    counted = Cells.of(True, i1)
    for higher in range(top, byte, -1):
        wanted = core.read(idx.window(rows, 1) if top == 1 else idx.window(1, 1, row=top - higher))
        counted = elementwise(_still_counted, counted, _digits(values, higher), wanted)
    core.write(
        dst.window(rows, BYTE_VALUES),
        histogram(_digits(values, byte), counted, cumulative=True, to=dst.element),
    )
