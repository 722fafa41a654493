"""Buffer ids: locks that the pipes of one core take in program order."""

from __future__ import annotations

from functools import partial
from typing import Any

from ptodbg.isa.define.endpoints import Endpoint, numbered
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.sync.flags import BUFFER_IDS, buffer_id
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.traits import Trait

_DEFERRED = 1
"""The mode in which a pipe takes its turn at the release, and so is not held up at the start."""


_RULES = [
    Rule("the pipe is a single one", lambda o: o.pipe is not Pipe.ALL),
    numbered("buf_id", BUFFER_IDS),
    Rule("mode is not negative", lambda o: o.mode >= 0),
    Rule("mode is 0 or 1, the only ones documented", lambda o: o.mode <= _DEFERRED, kind="unsupported"),
]
_ONLY_A5 = Rule("the chip has buffer ids, which came with a5", lambda o: False, at_run=True)


def _record(name: str, formula: str, *, releases: bool) -> None:
    def waits(core: Core, o: Any) -> list[Need]:
        return [Need(buffer_id(core, o.buf_id))] if (o.mode == _DEFERRED) == releases else []

    def run(core: Core, pipe: Endpoint, buf_id: int, mode: int = 0) -> None:
        if releases:
            core.signal(buffer_id(core, buf_id))

    def run_with_id_first(core: Core, buf_id: int, pipe: Endpoint, mode: int = 0) -> None:
        run(core, pipe, buf_id, mode)

    record = partial(
        instruction,
        traits=[Trait.ORDERS_PIPES],
        pipe=lambda o: o.pipe,
        rules=_RULES,
        a2a3=[_ONLY_A5],
        waits=waits,
        aliases={"op_type": "pipe"},
    )
    record(name, formula)(run)
    record(name, formula)(run_with_id_first)
    record(f"{name}_dyn", formula)(run)


_record(
    "pto.get_buf",
    "holds the pipe until every earlier holder has released buf_id; in mode 1, goes straight on",
    releases=False,
)
_record(
    "pto.rls_buf",
    "releases buf_id once the pipe has done all before it; in mode 1, after every earlier holder",
    releases=True,
)
