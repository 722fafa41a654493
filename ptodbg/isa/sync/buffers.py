"""Buffer ids: locks that the pipes of one core take in program order."""

from __future__ import annotations

from typing import Any

from ptodbg.isa.records import instruction
from ptodbg.isa.sync.endpoints import Endpoint, numbered
from ptodbg.isa.verify import Rule
from ptodbg.machine.core import Core
from ptodbg.machine.events import Channel, Need
from ptodbg.machine.targets import Pipe

BUFFER_IDS = 32
_DEFERRED = 1
"""The mode in which a pipe takes its turn at the release, and so is not held up at the start."""


def buffer_id(core: Core, number: int) -> Channel:
    return Channel("buffer", f"id {number}", core, 1, ("rls_buf", "get_buf"))


def _turn(core: Core, number: int, is_due: bool) -> list[Need]:
    return [Need(buffer_id(core, number))] if is_due else []


def _get(core: Core, pipe: Endpoint, buf_id: int, mode: int = 0) -> None:
    """The wait is all that it does."""


def _release(core: Core, pipe: Endpoint, buf_id: int, mode: int = 0) -> None:
    core.signal(buffer_id(core, buf_id))


_SHARED: dict[str, Any] = {
    "pipe": lambda o: o.pipe,
    "aliases": {"op_type": "pipe"},
    "rules": [
        Rule("the pipe is a single one", lambda o: o.pipe is not Pipe.ALL),
        numbered("buf_id", BUFFER_IDS),
        Rule("mode is not negative", lambda o: o.mode >= 0),
        Rule("mode is 0 or 1, the only ones documented", lambda o: o.mode <= _DEFERRED, kind="unsupported"),
    ],
    "a2a3": [Rule("the chip has buffer ids, which came with a5", lambda o: False, at_run=True)],
}

for _suffix in ("", "_dyn"):
    instruction(
        f"pto.get_buf{_suffix}",
        "holds the pipe until every earlier holder has released buf_id; in mode 1, goes straight on",
        waits=lambda core, o: _turn(core, o.buf_id, o.mode != _DEFERRED),
        **_SHARED,
    )(_get)
    instruction(
        f"pto.rls_buf{_suffix}",
        "releases buf_id once the pipe has done all before it; in mode 1, after every earlier holder",
        waits=lambda core, o: _turn(core, o.buf_id, o.mode == _DEFERRED),
        **_SHARED,
    )(_release)
