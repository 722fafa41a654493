"""What the instructions that work along rows and columns, or by index, have in common."""

from __future__ import annotations

from dataclasses import replace

from ptodbg.isa.define.rules import laid_out, located
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.tile.pointwise import NUMBERS
from ptodbg.numerics.elements import INT8, Element, bf16, i32
from ptodbg.program.types import Layout, Space, TileType

UP_TO_32_BITS = (*INT8, *NUMBERS, bf16)


def plain(roles: str) -> list[Rule]:
    return [located(roles, Space.UB), laid_out(roles, Layout.ROW_MAJOR)]


def unless_elided(rule: Rule) -> Rule:
    """A shape or element type that the text leaves out is our default, so it cannot break the rule."""

    def holds(operands: Operands) -> bool:
        kept = rule.holds(operands)
        return bool(kept) or any(getattr(fact, "elided", False) for fact in operands.consulted.values())

    return replace(rule, holds=holds)


def unless_idle(rule: Rule) -> Rule:
    """A dst whose valid region is 0×0 marks an op that is to do nothing."""
    return replace(rule, holds=lambda operands: rule.holds(operands) or operands.dst.valid == (0, 0))


def sized(
    like: TileType, rows: int | None = None, cols: int | None = None, element: Element | None = None
) -> TileType:
    """The type for an elided destination. What is not given is as in `like`."""
    own = [limit if size is None else size for size, limit in zip(like.valid_sizes, like.shape, strict=True)]
    return replace(like, layout=Layout.ROW_MAJOR, elided=True).resized(
        rows or own[0], cols or own[1], element
    )


def as_indices(tile: TileType) -> TileType:
    """The type for an elided tile of indices, which would otherwise hold the floats of its neighbours."""
    return tile if tile.element.is_integer else sized(tile, element=i32)
