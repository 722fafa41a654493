"""TCVT: from one element type to another."""

from __future__ import annotations

from typing import Literal

from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.operands import Out
from ptodbg.isa.records import instruction
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.conversion import Rounding, round_to_integral
from ptodbg.numerics.elements import f32

RoundMode = Literal["NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD", "CAST_RINT"]
_ROUNDINGS = {
    "ROUND": Rounding.NEAREST_AWAY,
    "FLOOR": Rounding.FLOOR,
    "CEIL": Rounding.CEIL,
    "TRUNC": Rounding.TRUNCATE,
    "ODD": Rounding.ODD,
}


@instruction(
    "pto.tcvt",
    "dst[i, j] = src[i, j] in dst's type, rounded by rmode",
    pipe=Pipe.V,
    aliases={"satmode": "sat_mode"},
    segments="src tmp dst",
)
def _tcvt(
    core: Core,
    src: Tile,
    tmp: Tile | None = None,
    *,
    dst: Out[Tile],
    rmode: RoundMode = "CAST_RINT",
    sat_mode: Literal["ON", "OFF"] = "OFF",
) -> None:
    rounding, (rows, cols) = _ROUNDINGS.get(rmode, Rounding.NEAREST_EVEN), dst.valid
    cells = core.read(src.window(rows, cols * (1 + dst.element.is_packed) // (1 + src.element.is_packed)))
    if src.element is dst.element is f32:
        core.write(dst, elementwise(lambda numbers: round_to_integral(numbers, rounding), cells))
    else:
        core.write(dst, convert(cells, dst.element, rounding, saturate=sat_mode == "ON"))
