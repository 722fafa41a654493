"""Printing and asserting from a core."""

from __future__ import annotations

import re
from typing import Literal

import numpy as np

from ptodbg.isa.builtin.shaped import Operand, name_of, read
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.signature import MARKS
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe


@instruction(
    "hivm.hir.debug",
    "prints prefix and arg, or asserts that all of arg is true",
    pipe=Pipe.ALL,
    ignores=[MARKS],
    note="An undefined element shows as ?.",
)
def _debug(
    core: Core, arg: Operand, *, debugtype: Literal["print", "assert"], prefix: str = "", hex: bool = False
) -> None:
    core.barrier()
    with core.on(Pipe.S):
        cells = read(core, arg)
    prefix = re.sub(r"\\([0-9A-Fa-f]{2})", lambda escape: chr(int(escape[1], 16)), prefix)
    if debugtype == "print":
        core.print(f"{prefix.rstrip()} {_text(cells, hex)}\n")
    elif failed := np.count_nonzero((cells.numbers == 0) & ~cells.undefined_array):
        message = (
            f"the assertion fails in {failed} of the {cells.values.size} elements of {name_of(core, arg)}"
        )
        core.report("mismatch", f"{message}: {prefix}", "`why` leads from a false element to its origin.")


def _text(cells: Cells, in_hex: bool) -> str:
    if in_hex:
        bits = cells.values.view(cells.element.unsigned.dtype)
        words = [f"0x{number:0{2 * cells.element.size}x}" for number in bits.ravel().tolist()]
    else:
        words = [f"{n:f}" if cells.element.is_float else f"{n:d}" for n in cells.numbers.ravel().tolist()]
    shown = np.where(cells.undefined_array, "?", np.reshape(words, cells.shape))
    return np.array2string(shown, separator=", ", formatter={"all": str}, threshold=shown.size)
