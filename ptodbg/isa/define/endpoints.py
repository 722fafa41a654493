"""How a synchronising op names its pipes, outright or by a kind of op that runs there, and its ids."""

from __future__ import annotations

import re
from typing import Annotated, Any, TypeAlias

from ptodbg.isa.define.operands import Choice
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.sync.flags import EVENT_IDS
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Item, Variable
from ptodbg.program.types import ScalarType

_OPS_OF_PIPE = {
    Pipe.MTE2: ("tload",),
    Pipe.MTE3: ("tstore_vec",),
    Pipe.MTE1: ("tmov_m2l", "tmov_m2b"),
    Pipe.FIX: ("tstore_acc", "tmov_m2s", "tmov_v2m"),
    Pipe.M: ("tmatmul",),
    Pipe.V: ("tvec", "tvecwait_event", "tmov_m2v"),
}
_SPELLINGS = tuple(
    (spelling, pipe)
    for pipe in Pipe
    for spelling in (f"pipe_{pipe.name.lower()}", *_OPS_OF_PIPE.get(pipe, ()))
)
_OF_OTHER_CHIPS = ("PIPE_MTE4", "PIPE_MTE5", "PIPE_V2", "VIRTUAL_PIPE_MTE2_L1A", "VIRTUAL_PIPE_MTE2_L1B")


class _Endpoint(Choice):
    def accepts(self, item: Item) -> bool:
        if item in _OF_OTHER_CHIPS:
            raise Fault("unsupported", f"ptodbg does not model {item}: none of its instructions runs there")
        if isinstance(item, Variable) and isinstance(item.type, ScalarType):
            raise Fault("unsupported", f"ptodbg needs the pipe by name, such as PIPE_V, in place of {item}")
        return isinstance(item, str) and super().accepts(item)


Endpoint: TypeAlias = Annotated[
    Pipe, _Endpoint("a pipe such as PIPE_V, or a kind of op such as TLOAD", choices=_SPELLINGS)
]


def numbered(role: str, count: int, **options: Any) -> Rule:
    """The chip has only so many of each thing to synchronise on."""
    return each(role, f"is from 0 to {count - 1}", lambda number: 0 <= number < count, **options)


def _exists(event: str | int) -> bool:
    """The manuals also write names of their own, such as EVT_IN_0, and each is a flag by itself."""
    if isinstance(event, int):
        return 0 <= event < EVENT_IDS
    return not re.fullmatch(r"EVENT_ID([89]|\d\d+)", event)


EVENT_EXISTS = each("event_id", f"is from 0 to {EVENT_IDS - 1}", _exists)
