"""Whole groups of real ops that ptodbg leaves out, so that it can say why."""

from __future__ import annotations

import re

from ptodbg.numerics.elements import i4
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op

_GROUPS = {
    r"pto\.comm\.": "it needs communication between devices",
    r"pto\.(vselrv2|vaddreluconv|vmulconv|vmi\.vgatherb)$": "no specification gives its exact result",
    r"pto\.(vsld|vsst|vsta|vstu|pld|pst|dma_(load|store|copy))$": "PTOAS has dropped or renamed it",
    r"hivm\.hir\.custom_macro$": "its code is in a library outside the program",
    r"hivm\.hir\.mix_group_matmul$": "its code is not published, and it may communicate between devices",
    r"hivm\.hir\.get_sys_cnt$": "it has no model of time",
    r"hivm\.hir\.load_scalar$": "it takes a pointer of the LLVM dialect",
    r"pto\.set_store_atomic_cfg$": "it has no model of atomic scalar stores",
    r"pto\.get_veccoreid$": "blocks have no physical core",
    r"llvm\.": "it belongs to the LLVM dialect",
}
_TAKE_I4 = {
    *("memref.alloc", "memref.dealloc", "tensor.empty", "bufferization.to_tensor", "annotation.mark"),
    *("func.return", "hivm.hir.vcast", "hivm.hir.fixpipe"),
}
"""Their results do not depend on how the chip packs it."""


def reason_not_modelled(name: str) -> str | None:
    return next((reason for pattern, reason in _GROUPS.items() if re.match(pattern, name)), None)


def require_modelled_elements(op: Op) -> None:
    for variable in op.operands + op.results:
        if getattr(variable.type, "element", None) is i4 and op.name not in _TAKE_I4:
            raise Fault(
                "unsupported", f"ptodbg does not model {op.name} on i4, which the chip packs in pairs"
            )
