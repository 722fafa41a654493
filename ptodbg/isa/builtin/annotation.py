"""annotation.mark: notes on a value, for the compiler's later passes. A few of them change what it holds."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ptodbg.isa.builtin.shaped import deliver
from ptodbg.isa.builtin.shapes import marked_instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.values import View
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op

_LATER = "Use a dump from after the pass that applies the mark."
_CASTS = ("hivm.hir.vcast", "hfusion.cast")
_RULES = [
    Rule(
        "bitwise_mask is on the result of hivm.hir.vsel, or of a cast",
        lambda o: not o.bitwise_mask or o.producer("src") in ("hivm.hir.vsel", "hivm.hir.vcast"),
        kind="unsupported",
        fix=_LATER,
    ),
    Rule("no mark pads a later load", lambda o: "pad_const" not in o.keys, kind="unsupported", fix=_LATER),
]


@marked_instruction(
    "annotation.mark",
    "tells the compiler something about src",
    rules=_RULES,
    aliases={"hivm.tightly_coupled_buffer": "coupled"},
    note="Allocations with one hivm.tightly_coupled_buffer id are one buffer. bind_buffer stores src there. "
    "overflow_mode steers a vcast, and bitwise_mask a vsel. Other marks are hints.",
)
def _mark(
    core: Core,
    src: Any,
    values: tuple[Any, ...] = (),
    *,
    keys: tuple[str, ...] = (),
    coupled: Any = None,
    bitwise_mask: bool = False,
    overflow_mode: str = "trunc",
    op: Op,
) -> None:
    maker = op.operands[0].definition if op.operands else None
    if overflow_mode != "trunc" and not (isinstance(src, View) or (maker and maker.name in _CASTS)):
        raise Fault("unsupported", "ptodbg applies a mark's overflow_mode only to hivm.hir.vcast", _LATER)
    home = dict(zip(keys, values, strict=False)).get("bind_buffer")
    if isinstance(home, View) and isinstance(src, Cells):
        deliver(core, home, src)
    if coupled is not None and isinstance(src, View):
        _couple(core, src, f"tightly coupled buffer {coupled}")


def _couple(core: Core, view: View, name: str) -> None:
    """Once memory is planned, the cube and vector cores meet at an address instead."""
    if not (view.buffer.is_whole_memory or view.buffer.is_argument):
        core.rebind(view, replace(view, buffer=core.allocate(name, view.space, view.buffer.size, name)))
