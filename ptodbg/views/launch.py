"""What was launched, and what came of it."""

from __future__ import annotations

from ptodbg.debug.arguments import Argument
from ptodbg.debug.contents import Contents
from ptodbg.debug.execution import Execution
from ptodbg.program.findings import either
from ptodbg.program.types import ScalarType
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
        lines.append(
            f"Generated from seed {execution.launch.seed}: {', '.join(generated)}. --arg gives your own."
        )
    lacking = dict.fromkeys(f.op for f in execution.linker.findings if f.kind == "unsupported")
    if lacking:
        lines.append(f"A run will stop at {either(lacking)}, which ptodbg does not model as written here.")
    return lines


def _with_value(execution: Execution, argument: Argument) -> str:
    variable = argument.variable
    if not isinstance(variable.type, ScalarType):
        return variable.name
    return f"{variable.name} = {texts(execution.describe(variable, argument.value))[0]}"


def outputs(execution: Execution) -> list[Contents]:
    """The arguments that were written, the results, and what a snippet leaves unused."""
    function = execution.entry[0]
    keys: list[str] = [str(argument.position) for argument in execution.outputs()]
    if execution.completed:
        keys += [f"ret{position}" for position in range(len(function.result_types))]
    if function.is_snippet:
        scratch = {i.roles.get("tmp") for i in execution.linker.routines[function].code}
        used = {variable for op in function.ops() for variable in op.operands}
        made = [v for op in function.blocks[0].ops for v in op.results if v not in used]
        made += [
            v for i in execution.linker.routines[function].code for r, v in i.roles.items() if r in i.outputs
        ]
        keys = [key for key in keys if execution.arguments[int(key)].variable not in (*scratch, *made)]
        keys += [name for name in dict.fromkeys(v.name for v in made) if name in execution.bindings()]
    return [execution.contents(key) for key in keys]


def summary(contents: Contents) -> str:
    if contents.form == "handle":
        return f"{contents.name}: {contents.description}"
    shown = contents.valid_part()
    if shown.stored.size <= 8 and shown.defined.all():
        return f"{contents.name}: {contents.description} = {' '.join(texts(shown)) or 'empty'}"
    return f"{contents.name}: {contents.description}  {statistics(contents)}"
