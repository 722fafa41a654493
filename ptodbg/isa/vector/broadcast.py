"""Filling a register from one element."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.define.operands import Governs, Mask, Register, Scalar
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import elementwise, reinterpret
from ptodbg.isa.vector.lanes import zeroing
from ptodbg.isa.vector.micro import governs, micro, scalar_for
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import lanes_of
from ptodbg.numerics.elements import FLOATS, SMALL_INTEGERS, Element, bf16
from ptodbg.program.types import RegisterType


def broadcast(scalar: Cells, element: Element) -> Cells:
    return reinterpret(scalar, element).broadcast_to((lanes_of(element),))


def count_from(lowest: Cells, *, descending: bool = False, lanes: int | None = None) -> Cells:
    """Consecutive numbers. Either way round they are the same ones, so a descent ends at `lowest`."""
    steps = np.arange(lanes or lanes_of(lowest.element))[:: -1 if descending else 1]
    return elementwise(lambda number: number + steps, lowest)


@micro("vbr", "result[i] = value", scalar_for("result", "value"))
def _vbr(core: Core, value: Scalar, *, result: RegisterType) -> Cells:
    return broadcast(value, result.element)


@micro(
    "vdup",
    "result[i] = input, or its lane at position",
    element_in("result", (*SMALL_INTEGERS, *FLOATS, bf16)),
    scalar_for("result", "input"),
    governs("result"),
    Rule("position goes with a register input", lambda o: o.position and isinstance(o.input, RegisterType)),
)
def _vdup(
    core: Core,
    input: Register | Scalar,
    mask: Governs[Mask],
    *,
    position: Literal["LOWEST", "HIGHEST"] | None = None,
    result: RegisterType,
) -> Cells:
    scalar = input[-1 if position == "HIGHEST" else 0] if input.shape else input
    return zeroing(broadcast(scalar, result.element), mask)


@micro(
    "vci",
    "result[i] = index + i, in reverse order for DESC",
    element_in("result", (*SMALL_INTEGERS, *FLOATS)),
    scalar_for("result", "index"),
    note="DESC ends at index, as the chip does; the PTOAS manual says that it starts there.",
)
def _vci(core: Core, index: Scalar, *, order: Literal["ASC", "DESC"] = "ASC", result: RegisterType) -> Cells:
    return count_from(reinterpret(index, result.element), descending=order == "DESC")
