"""Arithmetic and logic lane by lane."""

from __future__ import annotations

from ptodbg.isa.ascendc.registers import MergeMode, merged, reg
from ptodbg.isa.operands import Mask, Register, Scalar
from ptodbg.isa.vector.arithmetic import BINARY
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core


@reg("Add", "dst[i] = src0[i] + src1[i]")
def _add(core: Core, dst: Register, src0: Register, src1: Register, mask: Mask, *, mode: MergeMode) -> Cells:
    return merged(BINARY["vadd"](src0, src1), mask, mode, dst)


@reg("Adds", "dst[i] = src[i] + scalar")
def _adds(
    core: Core, dst: Register, src: Register, scalar: Scalar, mask: Mask | None = None, *, mode: MergeMode
) -> Cells:
    result = BINARY["vadd"](src, scalar)
    return merged(result, mask, mode, dst) if mask else result


@reg("Duplicate", "dst[i] = scalar")
def _duplicate(
    core: Core, dst: Register, scalar: Scalar, mask: Mask | None = None, *, mode: MergeMode = "ZEROING"
) -> Cells:
    result = scalar.broadcast_to(dst.shape)
    return merged(result, mask, mode, dst) if mask else result
