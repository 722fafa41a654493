"""What was launched, and what came of it."""

from __future__ import annotations

from ptodbg.launch.sources import is_cpp
from ptodbg.program.findings import either
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.replay.results import output_keys
from ptodbg.views.cells import statistics, texts
from ptodbg.views.source import line_number


def banner(execution: Execution) -> list[str]:
    """What runs, and all that ptodbg chose for the user."""
    return [*heading(execution), *map(str, execution.assumptions)]


def heading(execution: Execution) -> list[str]:
    entry, count = execution.entry, len(execution.cores)
    kernel = "" if entry[0].is_snippet else f"{' and '.join(f'@{function.name}' for function in entry)} "
    cores = f", {count} cores" if count > 1 else ""
    if execution.device.launch.is_one_of_many:
        kernel, cores = "an orchestration and its kernels ", ""
    lines = [f"{execution.source.name}: {kernel}on {execution.device.target}{cores}"]
    lacking = dict.fromkeys(
        f"line {line_number(finding._span, execution.source)}" if is_cpp(execution.source) else finding.op
        for finding in execution.linker.findings
        if finding.kind == "unsupported"
    )
    if lacking:
        lines.append(f"A run will stop at {either(lacking)}, which ptodbg does not model as written here.")
    return lines


def progress_text(execution: Execution) -> str:
    instruction = execution.device.next_instruction
    return f"step {execution.position:,}" + (f", line {instruction.op.span.line}" if instruction else "")


def outputs(execution: Execution) -> list[Contents]:
    return [execution.contents(key) for key in output_keys(execution)]


def summary(contents: Contents) -> str:
    if contents.form == "handle":
        return f"{contents.name}: {contents.description}"
    shown = contents.valid_part()
    if shown.stored.size <= 8 and shown.defined.all():
        return f"{contents.name}: {contents.description} = {' '.join(texts(shown)) or 'empty'}"
    return f"{contents.name}: {contents.description}  {statistics(contents)}"
