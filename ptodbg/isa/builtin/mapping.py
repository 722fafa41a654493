"""The `mapping` of a loop, by which HIVM's compiler gives each block or vector core one iteration."""

from __future__ import annotations

from typing import Literal, TypeAlias

from ptodbg.machine.core import Core
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Item, Op, walk

Axis: TypeAlias = Literal["blocks", "vector cores"]


def axes_of(loop: Op) -> list[Axis | None]:
    """One for each counter, with None for a mapping of another compiler's."""
    mapping = loop.attributes.get("mapping")
    return [_axis(each) for each in mapping] if isinstance(mapping, list) else []


def _axis(attribute: Item) -> Axis | None:
    """Of `#hivm.sub_block<x>` and `#hivm.block<linear_dim = 0>`, the reader keeps what is in the brackets."""
    if attribute == "#hivm.block" or (isinstance(attribute, dict) and "linear_dim" in attribute):
        return "blocks"
    return "vector cores" if attribute in ("x", "y", "z", "#hivm.sub_block") else None


def share_of(core: Core, loop: Op, axis: Axis | None, iterations: range) -> range:
    """Those that this core runs."""
    if axis == "vector cores":
        rank, count = core.subblock, sum(sibling.kind == core.kind for sibling in core.siblings)
    else:
        rank, count = core.block, core.launch.blocks if axis else len(core.launch.cores)
    if count == 1:
        return iterations
    if core.launch.replays_first_release:
        core.assume(
            f"As when this trace was saved, every core runs all of the mapped loop at line {loop.span.line}.",
            "Run the program anew to have it shared out.",
        )
        return iterations
    nest = [loop, *walk(loop.regions[0])]
    if axis is None or loop.results or sum(axes_of(op).count(axis) for op in nest) > 1:
        message = "ptodbg shares out only a loop with no results, and one counter for each kind of mapping"
        raise Fault("unsupported", message, "Run it on one core, or after hivm-map-forall-to-blocks.")
    if len(iterations) != count:
        core.assume(
            f"The {len(iterations)} iterations at line {loop.span.line} are dealt out to {count} {axis}.",
            "The chip runs one on each, so launch as many as there are iterations.",
        )
    return iterations[rank::count]
