"""Stores that combine with what memory holds, and the ops that read and write it as one act."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin.shaped import Operand, Shaped, read_for
from ptodbg.isa.define.operands import Governs, InOut
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.families import elementwise, reinterpret, select
from ptodbg.isa.units.ctrl import atomic_mode
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import i1
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space

AtomicKind: TypeAlias = Literal["none", "add", "max", "min", "and", "or", "xor", "umax", "umin"]

_COMBINATIONS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "umax": np.maximum,
    "umin": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_ON_BITS = ("umax", "umin", "and", "or", "xor")


def combined(kind: AtomicKind, old: Cells, new: Cells) -> Cells:
    if kind not in _ON_BITS:
        return elementwise(_COMBINATIONS[kind], old, new)
    bits = (reinterpret(cells, old.element.unsigned) for cells in (old, new))
    return reinterpret(elementwise(_COMBINATIONS[kind], *bits), old.element)


def update(core: Core, dst: Cells | View | Place, change: Callable[[Cells], Cells]) -> tuple[Cells, Cells]:
    """Reads and rewrites dst as one act. Returns what it held, and what it holds."""
    if isinstance(dst, Cells):
        return dst, change(dst)
    old = core.read(dst, atomic=True)
    new = change(old)
    core.write(dst, new, atomic=True)
    return old, new


def store_out(core: Core, dst: Cells | View, cells: Cells, part: Place | None = None) -> Cells | None:
    """Like `deliver`, to all of dst or a part, but atomic in global memory while `set_atomic` says so."""
    if not isinstance(dst, View):
        return cells
    mode = atomic_mode(core) if dst.space is Space.GM else None
    if mode is None:
        core.write(part or dst, cells)
        return None
    combine, element = mode
    if element.size != dst.element.size:
        raise Fault(
            "unsupported", f"ptodbg does not model a store of {dst.element} that is atomic in {element}"
        )
    new = reinterpret(cells, element)
    update(core, part or dst, lambda old: elementwise(combine, reinterpret(old, element), new))
    return None


@instruction(
    "hivm.hir.atomic_rmw",
    "result = dst; dst = atomic_kind(dst, src)",
    pipe=Pipe.MTE3,
    rules=[same_element("src dst")],
    ignores=[MARKS],
    segments="src dst",
)
def _atomic_rmw(core: Core, src: Operand, *, dst: InOut[View], atomic_kind: AtomicKind) -> Cells:
    cells = read_for(core, dst, src)
    return update(
        core, dst, lambda old: cells if atomic_kind == "none" else combined(atomic_kind, old, cells)
    )[0]


@instruction(
    "hivm.hir.atomic_xchg",
    "result = dst; dst = src where mask is true",
    pipe=Pipe.MTE3,
    rules=[same_element("src dst")],
    ignores=[MARKS],
    segments="src dst mask",
    note="A src that is a memref receives the old values.",
)
def _atomic_xchg(
    core: Core, src: Operand, *, dst: InOut[Shaped], mask: Governs[Shaped] | None = None
) -> Cells:
    cells = read_for(core, dst, src)
    chosen = Cells.of(True, i1) if mask is None else read_for(core, dst, mask)
    old, _ = update(core, dst, lambda old: select(chosen, cells, old))
    if isinstance(src, View):
        core.write(src, select(chosen, old, cells))
    return old


@instruction(
    "hivm.hir.atomic_cas",
    "result = dst; dst = new where dst == expected",
    pipe=Pipe.MTE3,
    rules=[same_element("expected new dst")],
    ignores=[MARKS],
    segments="expected new dst",
)
def _atomic_cas(core: Core, expected: Shaped, new: Shaped, *, dst: InOut[Shaped]) -> Cells:
    wanted, cells = read_for(core, dst, expected), read_for(core, dst, new)
    return update(core, dst, lambda old: select(elementwise(np.equal, old, wanted, to=i1), cells, old))[0]
