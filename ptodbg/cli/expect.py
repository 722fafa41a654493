"""`--expect`: a mismatch as a finding, with the command that opens the debugger at its cause."""

from __future__ import annotations

import shlex
from argparse import Namespace

from ptodbg.cli.options import launch_words
from ptodbg.explain.causes import Cause
from ptodbg.explain.comparing import Tolerance, compare
from ptodbg.launch.supplied import Supplied
from ptodbg.program.findings import Finding
from ptodbg.replay.execution import Execution
from ptodbg.views.differences import match_text, mismatch_finding
from ptodbg.views.mismatch import mismatch_map


def expect(
    execution: Execution, key: str, golden: Supplied, options: Namespace
) -> tuple[Finding | None, list[str]]:
    """A mismatch with its map, or the line that says that there is none."""

    def command(step: int, cause: Cause) -> str:
        return shlex.join(
            ["ptodbg", *launch_words(options), "-x", f"goto {step}", "-x", f"why {cause.label}"]
        )

    comparison = compare(execution, key, golden, Tolerance(options.rtol, options.atol))
    if not comparison.mismatch:
        return None, [match_text(comparison)]
    return mismatch_finding(execution, comparison, golden, command), mismatch_map(comparison.mismatch.wrong)
