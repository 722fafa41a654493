"""Stores that combine with what memory holds, and the ops that read and write it as one act."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

from ptodbg.isa.builtin.shaped import Operand, Shaped, read_for
from ptodbg.isa.define.operands import Governs, InOut
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, same_element
from ptodbg.isa.define.signature import MARKS
from ptodbg.isa.families import select
from ptodbg.isa.hivm.vector_ops import FP8, SIGNED
from ptodbg.isa.units import atomics
from ptodbg.isa.units.compare import compared
from ptodbg.isa.units.ctrl import AtomicMode
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.numerics.elements import FLOATS, bf16, i1

AtomicKind: TypeAlias = Literal["none", "add", "max", "min", "and", "or", "xor", "umax", "umin"]
_NUMBERS = (*SIGNED, *FLOATS, bf16)


def _update(core: Core, dst: Cells | View, change: Callable[[Cells], Cells]) -> Cells:
    """What dst held. A tensor is a value, and stays as it is."""
    return dst if isinstance(dst, Cells) else atomics.update(core, dst.place, change)


def store_out(
    core: Core, dst: Cells | View, cells: Cells, part: Place | None = None, kind: AtomicKind = "none"
) -> Cells | None:
    """Like `deliver`, to all of dst or a part, but atomic if `kind` or an earlier `set_atomic` says so."""
    if not isinstance(dst, View):
        return cells if kind == "none" else atomics.combined(kind, dst, cells)
    atomics.store(core, part or dst.place, cells, None if kind == "none" else AtomicMode(kind, dst.element))
    return None


@instruction(
    "hivm.hir.atomic_rmw",
    "result = dst; dst = atomic_kind(dst, src)",
    pipe=Pipe.MTE3,
    rules=[element_in("src", (i1, *_NUMBERS)), same_element("src dst")],
    ignores=[MARKS],
    segments="src dst",
)
def _atomic_rmw(core: Core, src: Operand, *, dst: InOut[View], atomic_kind: AtomicKind) -> Cells:
    cells = read_for(core, dst, src)
    return _update(
        core, dst, lambda old: cells if atomic_kind == "none" else atomics.combined(atomic_kind, old, cells)
    )


@instruction(
    "hivm.hir.atomic_xchg",
    "result = dst; dst = src where mask is true",
    pipe=Pipe.MTE3,
    rules=[element_in("src", _NUMBERS), same_element("src dst")],
    ignores=[MARKS],
    segments="src dst mask",
    note="A src that is a memref receives the old values.",
)
def _atomic_xchg(
    core: Core, src: Operand, *, dst: InOut[Shaped], mask: Governs[Shaped] | None = None
) -> Cells:
    cells = read_for(core, dst, src)
    chosen = Cells.of(True, i1) if mask is None else read_for(core, dst, mask)
    old = _update(core, dst, lambda old: select(chosen, cells, old))
    if isinstance(src, View):
        core.write(src, select(chosen, old, cells))
    return old


@instruction(
    "hivm.hir.atomic_cas",
    "result = dst; dst = new where dst == expected",
    pipe=Pipe.MTE3,
    rules=[element_in("expected", (*_NUMBERS, *FP8)), same_element("expected new dst")],
    ignores=[MARKS],
    segments="expected new dst",
)
def _atomic_cas(core: Core, expected: Shaped, new: Shaped, *, dst: InOut[Shaped]) -> Cells:
    wanted, cells = read_for(core, dst, expected), read_for(core, dst, new)
    return _update(core, dst, lambda old: select(compared("eq", old, wanted), cells, old))
