"""What was launched, and what came of it."""

from __future__ import annotations

from ptodbg.launch.arguments import Argument
from ptodbg.launch.options import is_cpp
from ptodbg.program.findings import either
from ptodbg.program.types import ScalarType
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.replay.results import output_keys
from ptodbg.views.cells import statistics, texts


def banner(execution: Execution) -> list[str]:
    """All that ptodbg chose for the user."""
    machine, entry = execution.machine, execution.entry
    kernel = "" if entry[0].is_snippet else f"{' and '.join(f'@{function.name}' for function in entry)} "
    cores = f", {len(machine.cores)} cores" * (len(machine.cores) > 1)
    lines = [f"{execution.source.name}: {kernel}on {machine.target}{cores}"]
    if execution.program.dump:
        lines.append(f"This is the dump {execution.program.dump}. --pass picks another.")
    if generated := [_with_value(execution, a) for a in execution.arguments if a.origin == "generated"]:
        names = ", ".join(dict.fromkeys(generated))
        lines.append(f"Generated from seed {execution.launch.seed}: {names}. --arg gives your own.")
    if execution.checks.trusts_the_compiler and not entry[0].is_snippet:
        lines.append("It has no flags, so pipes are taken to be in order. --sync manual checks them.")
    lacking = dict.fromkeys(
        f"line {finding.line}" if is_cpp(execution.source) else finding.op
        for finding in execution.linker.findings
        if finding.kind == "unsupported"
    )
    if lacking:
        lines.append(f"A run will stop at {either(lacking)}, which ptodbg does not model as written here.")
    return lines


def _with_value(execution: Execution, argument: Argument) -> str:
    variable = argument.variable
    if not isinstance(variable.type, ScalarType):
        return variable.name
    return f"{variable.name} = {texts(execution.describe(variable, argument.value))[0]}"


def outputs(execution: Execution) -> list[Contents]:
    return [execution.contents(key) for key in output_keys(execution)]


def summary(contents: Contents) -> str:
    if contents.form == "handle":
        return f"{contents.name}: {contents.description}"
    shown = contents.valid_part()
    if shown.stored.size <= 8 and shown.defined.all():
        return f"{contents.name}: {contents.description} = {' '.join(texts(shown)) or 'empty'}"
    return f"{contents.name}: {contents.description}  {statistics(contents)}"
