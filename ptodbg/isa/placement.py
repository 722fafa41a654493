"""Which kind of core a function or a section is for."""

from __future__ import annotations

from ptodbg.machine.core import CoreKind
from ptodbg.program.ops import Function

SECTIONS: dict[str, CoreKind] = {"pto.section.cube": "cube", "pto.section.vector": "vector"}
_MARKS: dict[str, CoreKind] = {"cube": "cube", "aic": "cube", "vector": "vector", "aiv": "vector"}


def core_kind(function: Function) -> CoreKind:
    mark = function.attributes.get("pto.kernel_kind") or function.attributes.get("hivm.func_core_type")
    return _MARKS.get(str(mark).lower(), "any")


def runs_on(kind: CoreKind, core: CoreKind) -> bool:
    return kind == core or "any" in (kind, core)
