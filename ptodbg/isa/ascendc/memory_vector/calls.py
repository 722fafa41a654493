"""What the memory-vector calls share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.machine.targets import Pipe
from ptodbg.numerics.elements import FLOATS, INTEGERS, bf16

NUMBERS = (*INTEGERS, *FLOATS, bf16)
_COUNT = each("count", "is not negative", lambda count: count >= 0)


def call(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Any], Any]:
    """The record of a call on the first `count` elements of its tensors."""
    return instruction(name, f"{formula}, for i < count", pipe=Pipe.V, rules=[_COUNT, *rules], **details)
