"""What the cube's calls share: their structs of parameters, and the checks on their tensors."""

from __future__ import annotations

import re

from ptodbg.isa.ascendc.tensors import require_room
from ptodbg.isa.define.declarations import declare
from ptodbg.machine.core import Core, CoreKind
from ptodbg.machine.values import Pointer
from ptodbg.program.findings import Fault, either
from ptodbg.program.types import Space

IS_SERVED = "served by the cube core"
"""In the state of a vector core that has a Matmul. The cube core then makes its copies into L1, too."""


def declare_params(name: str, fields: str, *constructors: str, template: str = "") -> dict[str, str]:
    """A struct, with a constructor for each list of its fields. `*` lists them all.

    Returns the aliases that give a record the fields of an argument `params` under their own names.
    """
    names = re.findall(r"(?<!= )\b(\w+)(?= =|[;{])", fields)
    made = [f"{name}() {{}}"]
    for given in (names if each == "*" else each.split() for each in constructors):
        parameters = ", ".join(f"decltype({field}) {field}In" for field in given)
        made.append(f"{name}({parameters}) : {', '.join(f'{f}({f}In)' for f in given)} {{}}")
    declare("AscendC", f"{template}struct {name} {{ {' '.join([*fields.split(), *made])} }};")
    return {f"params_{field}": re.sub("(?=[A-Z])", "_", field).lower() for field in names}


def is_left_out(core: Core, kind: CoreKind = "cube") -> bool:
    """A mixed kernel runs on both kinds of core, and the library guards each call for its own."""
    is_forwarded = IS_SERVED in core.state and core.step.instruction.op.name.startswith("DataCopy")
    return len(core.siblings) > 1 and core.kind != kind and not is_forwarded


def require_in(core: Core, role: str, tensor: Pointer, *spaces: Space) -> None:
    """A tensor's position may be known only to the run."""
    if tensor.space not in spaces:
        call, name = core.step.instruction.op.name, core.step.name_in(role)
        message = (
            f"on {core.target}, {call} needs its {role} in {either(spaces)}, but {name} is in {tensor.space}"
        )
        raise Fault("constraint", message, "Check the tensor's TPosition, and the order of the arguments.")


def check_reach(core: Core, tensor: Pointer, is_write: bool) -> None:
    """Reports what this step has read or written past the tensor's end."""
    places = [each.place for each in core.step.accesses if each.is_write is is_write]
    if ends := [place.high for place in places if place.buffer is tensor.buffer]:
        require_room(core, tensor, max(ends) - tensor.offset, is_write)
