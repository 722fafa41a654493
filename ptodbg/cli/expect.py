"""`--expect`: a mismatch as a finding, with the command that opens the debugger at its cause."""

from __future__ import annotations

import shlex
from argparse import Namespace

from ptodbg.cli.options import launch_words
from ptodbg.explain.comparing import Mismatch, Tolerance, compare
from ptodbg.launch.supplied import Supplied
from ptodbg.numerics.elements import BY_DTYPE
from ptodbg.program.findings import Finding
from ptodbg.program.types import format_shape
from ptodbg.replay.execution import Execution
from ptodbg.views.cells import number_text
from ptodbg.views.mismatch import mismatch_map, pattern
from ptodbg.views.why import value_text


def compare_all(
    execution: Execution, goldens: list[tuple[str, Supplied]], options: Namespace
) -> tuple[dict[Finding, list[str]], list[str]]:
    """Each mismatch with its map, and a line for each match."""
    tolerance = Tolerance(options.rtol, options.atol)
    maps, matches = {}, []
    for key, golden in goldens:
        if mismatch := compare(execution, key, golden, tolerance):
            maps[_finding(execution, mismatch, options, golden)] = mismatch_map(mismatch.wrong)
        else:
            output = execution.contents(key)
            rtol, atol = tolerance.for_type(output.element)
            matches.append(f"{output.name} is as expected, within rtol {rtol:g} and atol {atol:g}.")
    return maps, matches


def _finding(execution: Execution, mismatch: Mismatch, options: Namespace, golden: object) -> Finding:
    cause, wrong = mismatch.cause, mismatch.wrong
    made = cause.derivation
    op = made.instruction.op if made.instruction and made.kind == "step" else None
    where = (
        f"every element from {mismatch.writer}" if mismatch.writer else pattern(wrong) if wrong.ndim else "it"
    )
    # In the golden's own type: rounded to the output's, it could look the same.
    element = BY_DTYPE.get(mismatch.expected.dtype, mismatch.actual.element)
    expected = number_text(mismatch.expected[mismatch.first], element)
    first = f"[{', '.join(map(str, mismatch.first))}] is {value_text(cause)}, not {expected}"
    message = f"{mismatch.actual.name} differs in {wrong.sum()} of {wrong.size} elements: {where}. "
    message += f"The first, {first}, and {op.name if op else 'no instruction'} wrote it"
    ours, theirs = (tuple(n for n in getattr(each, "shape", ()) if n != 1) for each in (wrong, golden))
    if len(theirs) > 1 and ours != theirs:
        message += (
            f". It is {format_shape(ours)} and the file is {format_shape(theirs)}: both were read row by row"
        )
    commands = ["-x", f"goto {made.step if op else execution.position}", "-x", f"why {cause.label}"]
    fix = f"To see why: {shlex.join(['ptodbg', *launch_words(options), *commands])}"
    return Finding(
        "mismatch",
        "error",
        message,
        op.span if op else execution.entry[0].span,
        op.name if op else None,
        fix,
        made.step if op else 0,
    )
