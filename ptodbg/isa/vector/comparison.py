"""Comparing lanes into a mask, and choosing lanes by one."""

from __future__ import annotations

from ptodbg.isa.define.operands import Governs, Mask, Register, Scalar
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.families import reinterpret, select
from ptodbg.isa.units.compare import COMPARISONS, compared
from ptodbg.isa.vector.lanes import lanes_on, mask_of, zeroing
from ptodbg.isa.vector.micro import ORDINARY, governs, micro, one_of, same_type, scalar_for
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.program.types import MaskType, RegisterType


def compare(mode: str, left: Cells, right: Cells, mask: Cells) -> Cells:
    return zeroing(mask_of(compared(mode, left, right)), mask)


def choose(mask: Cells, if_set: Cells, if_clear: Cells) -> Cells:
    return select(lanes_on(mask, if_set), if_set, if_clear)


_MODE = one_of("cmp_mode", tuple(COMPARISONS))


@micro(
    "vcmp",
    "result[i] = src0[i] cmp_mode src1[i]",
    _MODE,
    same_type("src0 src1"),
    governs("src0"),
    governs("src0", "result"),
)
def _vcmp(
    core: Core, src0: Register, src1: Register, mask: Governs[Mask], cmp_mode: str, *, result: MaskType
) -> Cells:
    return compare(cmp_mode, src0, src1, mask)


@micro(
    "vcmps",
    "result[i] = src[i] cmp_mode scalar",
    _MODE,
    scalar_for("src"),
    governs("src"),
    governs("src", "result"),
)
def _vcmps(
    core: Core, src: Register, scalar: Scalar, mask: Governs[Mask], cmp_mode: str, *, result: MaskType
) -> Cells:
    return compare(cmp_mode, src, reinterpret(scalar, src.element), mask)


@micro(
    "vsel",
    "result[i] = src0[i] if mask[i] else src1[i]",
    same_type("src0 src1 result"),
    element_in("src0", ORDINARY),
    governs("src0"),
)
def _vsel(core: Core, src0: Register, src1: Register, mask: Governs[Mask], *, result: RegisterType) -> Cells:
    return choose(mask, src0, src1)
