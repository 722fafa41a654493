"""TPosition: the memory that each stands for, and the pipes between which a queue hands its buffers over."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.rules import each
from ptodbg.machine.core import Core
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Severity
from ptodbg.program.types import Space

POSITIONS = "GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC SPM TSCM C2PIPE2GM".split()  # noqa: SIM905
"""In the order of the enumeration."""
SPACE_OF = {
    **dict.fromkeys(("VECIN", "VECOUT", "VECCALC"), Space.UB),
    **dict.fromkeys(("A1", "B1", "C1", "SPM", "TSCM"), Space.L1),
    "A2": Space.L0A,
    "B2": Space.L0B,
    "CO1": Space.L0C,
    "C2": Space.BIAS,
    "C2PIPE2GM": Space.SCALING,
}
ON_CHIP = each("pos", "is a position on the chip, which GM and CO2 are not", lambda pos: pos in SPACE_OF)


class Region(NamedTuple):
    position: str
    addresses: range


def place_at(core: Core, position: str, addresses: range) -> None:
    core.state[Region(position, addresses)] = core.step.number


def region_of(core: Core, tensor: Pointer) -> Region | None:
    """Of those that hold its first element, the one that was placed last."""
    regions = (key for key in core.state if isinstance(key, Region))
    around = [r for r in regions if SPACE_OF[r.position] is tensor.space and tensor.offset in r.addresses]
    return max(around, key=core.state.__getitem__, default=None)


def capacity_of(core: Core, space: Space) -> int:
    return core.target.ascendc_ub if space is Space.UB else core.target.capacity[space]


def on_chip(
    core: Core, space: Space, address: int, size: int, element: Element, may_use_reserve: bool = False
) -> Pointer:
    """Build options can free what the compiler reserves, so a tensor placed there by hand may be meant."""
    memory, capacity = core.memory(space), capacity_of(core, space)
    if (end := address + size) > capacity or address < 0:
        message = f"this takes bytes {address}:{end} of {space}, which has {capacity} for Ascend C"
        severity: Severity = "warning" if may_use_reserve and end <= memory.size else "error"
        core.report("capacity", message, "Use smaller tiles, or fewer buffers.", severity)
    return Pointer(memory, element, address, end=end)


declare(
    "AscendC",
    """
constexpr Hardware _MemoryAt(TPosition pos) {
    switch (pos) {
    case TPosition::GM: case TPosition::CO2: return Hardware::GM;
    case TPosition::A1: case TPosition::B1: case TPosition::C1: return Hardware::L1;
    case TPosition::SPM: case TPosition::TSCM: return Hardware::L1;
    case TPosition::A2: return Hardware::L0A;
    case TPosition::B2: return Hardware::L0B;
    case TPosition::CO1: return Hardware::L0C;
    case TPosition::C2: return Hardware::BIAS;
    case TPosition::C2PIPE2GM: return Hardware::FIXBUF;
    default: return Hardware::UB;
    }
}
constexpr Hardware GetPhyType(TPosition pos) { return _MemoryAt(pos); }
constexpr TPosition _UsualPosition(Hardware memory) {
    switch (memory) {
    case Hardware::GM: return TPosition::GM;
    case Hardware::L1: return TPosition::A1;
    case Hardware::L0A: return TPosition::A2;
    case Hardware::L0B: return TPosition::B2;
    case Hardware::L0C: return TPosition::CO1;
    case Hardware::BIAS: return TPosition::C2;
    case Hardware::FIXBUF: return TPosition::C2PIPE2GM;
    default: return TPosition::VECCALC;
    }
}
constexpr TPosition _SourceOf(TPosition pos) {
    switch (pos) {
    case TPosition::VECIN: case TPosition::A1: case TPosition::B1: case TPosition::C1: return TPosition::GM;
    case TPosition::A2: return TPosition::A1;
    case TPosition::B2: case TPosition::C2PIPE2GM: return TPosition::B1;
    case TPosition::C2: return TPosition::C1;
    case TPosition::SPM: return TPosition::VECOUT;
    default: return pos;
    }
}
constexpr TPosition _DestinationOf(TPosition pos) {
    if (pos == TPosition::VECOUT || pos == TPosition::SPM || pos == TPosition::CO2) return TPosition::GM;
    return pos == TPosition::CO1 ? TPosition::CO2 : pos;
}
constexpr HardEvent _FilledEvent(TPosition src, TPosition dst) {
    Hardware to = _MemoryAt(dst);
    switch (_MemoryAt(src)) {
    case Hardware::GM:
        if (to == Hardware::UB) return HardEvent::MTE2_V;
        return to == Hardware::L1 ? HardEvent::MTE2_MTE1 : HardEvent::MTE2_M;
    case Hardware::UB:
        if (to == Hardware::GM) return HardEvent::V_MTE3;
        if (to == Hardware::UB) return HardEvent::MTE2_MTE3;
        return to == Hardware::L1 ? HardEvent::MTE3_MTE1 : HardEvent::V_V;
    case Hardware::L1:
        if (to == Hardware::UB) return HardEvent::MTE1_V;
        return to == Hardware::FIXBUF ? HardEvent::MTE1_FIX : HardEvent::MTE1_M;
    case Hardware::L0C: return HardEvent::M_FIX;
    default: return HardEvent::M_V;
    }
}
constexpr HardEvent _ChosenEvent(TPosition src, TPosition dst) {
    if (__is_a2a3 || src == TPosition::GM || dst == TPosition::GM) return _FilledEvent(src, dst);
    if (src == TPosition::VECIN) return dst == TPosition::VECCALC ? HardEvent::MTE2_V : HardEvent::MTE2_MTE3;
    if (src == TPosition::VECOUT) return dst == TPosition::VECCALC ? HardEvent::MTE3_V : HardEvent::MTE3_MTE2;
    if (dst == TPosition::VECIN) return HardEvent::V_MTE2;
    return dst == TPosition::VECOUT ? HardEvent::V_MTE3 : HardEvent::V_V;
}
""",
)
