"""Which values count as what a run has produced."""

from __future__ import annotations

from ptodbg.program.traits import Use
from ptodbg.program.types import TensorType
from ptodbg.replay.execution import Execution


def output_keys(execution: Execution) -> list[str]:
    """The arguments that were written, the results, and what a snippet writes or leaves unused."""
    function = execution.entry[0]
    keys = [str(argument.position) for argument in execution.outputs()]
    if execution.completed:
        keys += [f"ret{position}" for position in range(len(function.result_types))]
    if not function.is_snippet:
        return keys
    code = execution.linker.routines[function].code
    scratch = [item for instruction in code for item in instruction.used_as(Use.SCRATCH)]
    used = {variable for op in function.ops() for variable in op.operands}
    made = [v for op in function.blocks[0].ops for v in op.results if v not in used and not op.is_constant]
    made += [
        v
        for i in code
        for role, v in i.roles.items()
        if role in i.outputs and not isinstance(v.type, TensorType)
    ]
    keys = [key for key in keys if execution.arguments[int(key)].variable not in (*scratch, *made)]
    return keys + [name for name in dict.fromkeys(v.name for v in made) if name in execution.bindings()]
