"""What the elementwise tile instructions share: their usual rules, and one factory for each operand list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from ptodbg.isa.define.hazards import Apart, Borrows, Clobbers
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, located, row_major, same, same_element, same_valid
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, poisoned
from ptodbg.isa.units.convert import cast_as_in_c, under_ctrl
from ptodbg.isa.units.maths import rounding_traits
from ptodbg.isa.units.vector_mask import enables_all, is_counting, reset_vector_mask, vector_mask
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, Pipe, Target, lanes_of
from ptodbg.machine.values import Tile
from ptodbg.numerics.elements import FLOATS, INT8, INT16, INT32, INT64, Element, bf16
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import either
from ptodbg.program.types import Space

Precision: TypeAlias = Literal["default", "high_precision"]
Elements: TypeAlias = Sequence[Element]

NUMBERS = (*INT16, *INT32, *FLOATS)
"""What the vector unit of every target computes with."""
A5_NUMBERS = (*INT8, *INT16, *INT32, *INT64, *FLOATS, bf16)
TMP_IS_A_TILE_IN_UB = (located("tmp", Space.UB), row_major("tmp", verifier_only=True))
PRECISION_SPELLINGS = dict.fromkeys(("precision", "precision_mode"), "precision_type")
TO_THE_LAST_PLACE: dict[str, Any] = {
    "ignores": ("precisionType", *PRECISION_SPELLINGS),
    "note": "ptodbg gives the accurate result at either precisionType. The chip's default may differ from it "
    "in the last places.",
}
SCALAR_MATCHES = same_element("scalar dst")
MASK_NOTE = (
    "a2a3 expects the vector mask in its normal mode with every lane on, unless it counts a long tile."
)
_MAX_REPEATS = 255


def alike(roles: str, *, any_layout: bool = False) -> list[Rule]:
    """The tiles are row-major, in UB, and agree in element type and valid region."""
    return [same_element(roles), *placed_alike(roles, any_layout=any_layout)]


def placed_alike(roles: str, *, any_layout: bool = False) -> list[Rule]:
    layout = [] if any_layout else [row_major(roles)]
    return [located(roles, Space.UB), *layout, same_valid(roles)]


def walked_by_rows(roles: str) -> Rule:
    """For an op that takes any layout, and steps from row to row unless the data is one dense run."""

    def holds(o: Any) -> bool:
        tiles = [o[role] for role in roles.split()]
        if all(tile.layout.outer_row_major for tile in tiles):
            return True
        is_dense = all(tile.valid == tile.shape or tile.cols == 1 for tile in tiles)
        return is_dense and len({tile.layout for tile in tiles}) == 1

    text = f"{either(roles.split(), 'and')} are row-major, or else have one layout and no gaps in their data"
    return Rule(text, holds, at_run=True, fix="View them as row-major with pto.treshape.")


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
    rows, cols = dst.valid
    return [core.read(tile.window(rows, cols)) for tile in sources]


def deliver(core: Core, dst: Tile, result: Cells, *, is_arithmetic: bool = True) -> None:
    """Writes what one vector instruction computed, under the CTRL and the mask that it finds."""
    if core.control:
        result = under_ctrl(core, result) if is_arithmetic else result
        if core.target is A2A3 and all(dst.valid):
            result = _under_mask(core, dst, result)
    core.write(dst, result)


def deliver_counted(core: Core, dst: Tile, result: Cells) -> None:
    """Writes the result of library code that sets a2a3's vector mask for itself."""
    if core.control:
        reset_vector_mask(core)
    core.write(dst, result)


def _under_mask(core: Core, dst: Tile, result: Cells) -> Cells:
    (rows, cols), lanes = dst.valid, lanes_of(dst.element)
    if rows == 1 or cols == dst.type.cols:
        counts = (cols > lanes and cols % lanes != 0) or rows * cols > _MAX_REPEATS * lanes
    else:
        counts = dst.type.rows <= dst.type.cols // lanes and cols % lanes != 0
    return under_vector_mask(core, dst, result, counts=counts, has_whole_repeats=cols >= lanes)


def under_vector_mask(
    core: Core, walked: Tile, result: Cells, *, counts: bool, has_whole_repeats: bool
) -> Cells:
    """Unless a2a3's library `counts` the elements, it sets the mask only for the last part of each row."""
    (rows, cols), lanes = walked.valid, lanes_of(walked.element)
    if counts:
        reset_vector_mask(core)
        return result
    if is_counting(core):
        state = f"is in count mode, with a count of {vector_mask(core)[0]}"
    elif has_whole_repeats and not enables_all(core, lanes):
        state = "has some lanes off"
    else:
        if cols % lanes:
            reset_vector_mask(core)
        return result
    message = (
        f"the vector mask {state}, and on a2a3 {core.step.instruction.op.name} of {rows}×{cols} elements "
        "takes the mask as it finds it, so it works on other elements"
    )
    core.report("constraint", message, "Call set_mask_norm() and set_vector_mask(-1, -1) first.")
    return poisoned(result)


def scalar_loop(case: str = "", when: Callable[[Any], object] = bool, on: Target | None = None) -> Borrows:
    """Library code that loops on the scalar pipe, which waits for the vector pipe and then holds it."""
    text = f"{case} it is a loop on the scalar pipe, and".lstrip()
    return Borrows(0, before="V→S", after="S→V", on=on, when=when, case=text)


def coincide(one: Tile, other: Tile) -> bool:
    return one.buffer is other.buffer and one.offset == other.offset


def first_bytes(tmp: Tile | None, size: int) -> Place | None:
    """Of a scratch tile, whatever its type."""
    return tmp.pointer.window([ceil_div(size, tmp.element.size)]) if tmp and size else None


def tmp_under_dst(when: Callable[[Any], object] = bool) -> Clobbers:
    return Clobbers(
        "the part of tmp that lies under dst's valid region",
        lambda o: o.tmp.window(*o.dst.valid) if o.tmp and when(o) else None,
        on=A2A3,
    )


def tmp_apart(others: str) -> Apart:
    return Apart("tmp", others, "it writes tmp while it still needs them", on=A2A3)


def unary(name: str, expression: str, function: Callable[..., Any], **details: Any) -> None:
    details = {"rules": alike("src dst"), "note": MASK_NOTE, "traits": rounding_traits(function), **details}

    @instruction(f"pto.{name}", f"dst[i, j] = {expression}", pipe=Pipe.V, **details)
    def body(core: Core, src: Tile, *, dst: Out[Tile]) -> None:
        deliver(core, dst, elementwise(function, *over(core, dst, src)))


def binary(name: str, expression: str, function: Callable[..., Any], **details: Any) -> None:
    details = {"rules": alike("src0 src1 dst"), "note": MASK_NOTE, **details}

    @instruction(f"pto.{name}", f"dst[i, j] = {expression}", pipe=Pipe.V, **details)
    def body(core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile]) -> None:
        deliver(core, dst, elementwise(function, *over(core, dst, src0, src1)))


def with_scalar(name: str, expression: str, function: Callable[..., Any], **details: Any) -> None:
    details = {"rules": alike("src dst", any_layout=True), "note": MASK_NOTE, **details}

    @instruction(f"pto.{name}", f"dst[i, j] = {expression}", pipe=Pipe.V, **details)
    def body(core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile]) -> None:
        deliver(core, dst, elementwise(function, *over(core, dst, src), cast_as_in_c(scalar, src.element)))
