"""`--expect`: a mismatch as a finding, with the command that opens the debugger at its cause."""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, Namespace

from ptodbg.cli.options import launch_words
from ptodbg.debug.comparing import Mismatch
from ptodbg.debug.execution import Execution
from ptodbg.program.findings import Finding
from ptodbg.views.cells import number_text
from ptodbg.views.mismatch import pattern
from ptodbg.views.why import value_text


def add_tolerance_options(parser: ArgumentParser, default: str) -> None:
    parser.add_argument("--rtol", type=float, metavar="X", help=f"relative tolerance; {default}")
    parser.add_argument("--atol", type=float, metavar="X", help=f"absolute tolerance; {default}")


def mismatch_finding(execution: Execution, mismatch: Mismatch, options: Namespace) -> Finding:
    cause, wrong = mismatch.cause, mismatch.wrong
    made = cause.derivation
    op = made.instruction.op if made.instruction and made.kind == "step" else None
    where = (
        f"every element from {mismatch.writer}" if mismatch.writer else pattern(wrong) if wrong.ndim else "it"
    )
    expected = mismatch.expected[mismatch.first]
    first = f"[{', '.join(map(str, mismatch.first))}] is {value_text(cause)}, not {number_text(expected, mismatch.actual.element, 7)}"
    message = f"{mismatch.actual.name} differs in {wrong.sum()} of {wrong.size} elements: {where}. The first, {first}"
    message += f", and {op.name} wrote it" if op else ", and no instruction wrote it"
    commands = ["-x", f"goto {made.step if op else execution.position}", "-x", f"why {cause.label}"]
    fix = f"To see why: {shlex.join(['ptodbg', *launch_words(options), *commands])}"
    return Finding(
        "mismatch",
        "error",
        message,
        op.span if op else execution.entry[0].span,
        op and op.name,
        fix,
        made.step if op else 0,
    )
