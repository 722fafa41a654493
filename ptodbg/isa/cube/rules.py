"""The rules that the cube's micro-instructions share."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.define.rules import each, in_space
from ptodbg.isa.define.verify import Rule
from ptodbg.program.types import Space

ONLY_A5 = Rule(
    "the cube is a5's: ptodbg models no other for micro-instructions",
    lambda o: False,
    kind="unsupported",
    fix="Use --target a5, or the tile ops.",
)


def route(source: Space, destination: Space) -> list[Rule]:
    return [in_space("src", source), in_space("dst", destination)]


def has_items(role: str, *forms: str) -> Rule:
    """`has_items("shape", "n, d")`. A repeated clause is checked each time."""
    counts = {len(form.split(",")) for form in forms}

    def holds(items: tuple[Any, ...]) -> bool:
        groups = items if items and isinstance(items[0], tuple) else [items]
        return not items or all(len(group) in counts for group in groups)

    return each(role, "is " + " or ".join(f"({form})" for form in forms), holds)
