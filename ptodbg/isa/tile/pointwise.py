"""What the elementwise tile instructions share: their usual rules, and one factory for each operand list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, located, row_major, same, same_element, same_valid
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise, poisoned
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import FLOATS, INT8, INT16, INT32, INT64, Element, bf16
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.types import Space

Precision: TypeAlias = Literal["default", "high_precision"]
Elements: TypeAlias = Sequence[Element]

NUMBERS = (*INT16, *INT32, *FLOATS)
"""What the vector unit of every target computes with."""
A5_NUMBERS = (*INT8, *INT16, *INT32, *INT64, *FLOATS, bf16)
TMP_IS_A_TILE_IN_UB = (located("tmp", Space.UB), row_major("tmp"))
PRECISION_SPELLINGS = dict.fromkeys(("precision", "precision_mode"), "precision_type")
TO_THE_LAST_PLACE: dict[str, Any] = {
    "ignores": ("precisionType", *PRECISION_SPELLINGS),
    "note": "ptodbg gives the accurate result at either precisionType. The chip's default may differ from it "
    "in the last places.",
}
SCALAR_MATCHES = same_element("scalar dst")


def alike(roles: str, *, any_layout: bool = False) -> list[Rule]:
    """The tiles are row-major, in UB, and agree in element type and valid region."""
    return [same_element(roles), *placed_alike(roles, any_layout=any_layout)]


def placed_alike(roles: str, *, any_layout: bool = False) -> list[Rule]:
    layout = [] if any_layout else [row_major(roles)]
    return [located(roles, Space.UB), *layout, same_valid(roles)]


def without(elements: Elements, *excluded: Element) -> Elements:
    return tuple(element for element in elements if element not in excluded)


def holding(a2a3: Elements, a5: Elements) -> dict[str, Any]:
    """A record's rules for the element types of each target."""
    return {"a2a3": [element_in("dst", a2a3)], "a5": [element_in("dst", a5)]}


def has_room(what: str, size: Callable[[Any], int]) -> Rule:
    return Rule(f"tmp has room for {what}", lambda o: o.tmp.size >= size(o))


def same_shape(roles: str) -> Rule:
    return same(roles, "shape", lambda tile: tile.shape)


def over(core: Core, dst: Tile, *sources: Tile) -> list[Cells]:
    """The sources' elements under dst's valid region, which is what the hardware walks."""
    rows, cols = dst.type.valid
    return [core.read(tile.window(rows, cols)) for tile in sources]


def cast(scalar: Cells, element: Element) -> Cells:
    """A scalar operand as C++ passes it to an instruction on that type."""
    if scalar.element is element:
        return scalar
    return convert(scalar, element, Rounding.TRUNCATE if element.is_integer else Rounding.NEAREST_EVEN)


def built_in(core: Core, dst: Tile, result: Cells, *sources: Tile) -> Cells:
    """For a result that a2a3 works out in dst, in steps. That spoils a source that has the same bytes."""
    if core.target is not A2A3 or not any(coincide(dst, source) for source in sources):
        return result
    message = (
        f"a2a3 runs {core.step.instruction.op.name} in steps, and overwrites dst while it still needs "
        "a source that has the same address, so the result is undefined"
    )
    core.report("overlap", message, "Give dst memory of its own.")
    return poisoned(result)


def coincide(one: Tile, other: Tile) -> bool:
    return one.buffer is other.buffer and one.offset == other.offset


def first_bytes(tmp: Tile | None, size: int) -> Place | None:
    """Of a scratch tile, whatever its type."""
    return tmp.pointer.window([ceil_div(size, tmp.element.size)]) if tmp else None


def clobber_start(core: Core, tmp: Tile | None, size: int) -> None:
    """a2a3 uses the first bytes of tmp, whatever its type. a5 works in registers."""
    if tmp and core.target is A2A3:
        core.clobber(tmp.pointer.window([min(size, tmp.type.size) // tmp.element.size]))


def clobber_under(core: Core, tmp: Tile | None, dst: Tile) -> None:
    """a2a3 uses the part of tmp that lies under dst's valid region."""
    if tmp and core.target is A2A3:
        core.clobber(tmp.window(*dst.valid))


def unary(name: str, expression: str, function: Callable[..., Any], **details: Any) -> None:
    details.setdefault("rules", alike("src dst"))

    @instruction(f"pto.{name}", f"dst[i, j] = {expression}", pipe=Pipe.V, **details)
    def body(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
        core.write(dst, elementwise(function, *over(core, dst, src)))


def binary(name: str, expression: str, function: Callable[..., Any], **details: Any) -> None:
    details.setdefault("rules", alike("src0 src1 dst"))

    @instruction(f"pto.{name}", f"dst[i, j] = {expression}", pipe=Pipe.V, **details)
    def body(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        core.write(dst, elementwise(function, *over(core, dst, src0, src1)))


def with_scalar(name: str, expression: str, function: Callable[..., Any], **details: Any) -> None:
    details.setdefault("rules", alike("src dst", any_layout=True))

    @instruction(f"pto.{name}", f"dst[i, j] = {expression}", pipe=Pipe.V, **details)
    def body(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile]) -> None:
        core.write(dst, elementwise(function, *over(core, dst, src), cast(scalar, src.element)))
