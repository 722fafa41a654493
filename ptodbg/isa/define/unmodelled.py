"""Whole groups of real ops that ptodbg leaves out, so that it can say why."""

from __future__ import annotations

import re

_GROUPS = {
    r"pto\.comm\.": "it needs communication between devices",
    r"pto\.(vselrv2|vaddreluconv|vmulconv|vmi\.vgatherb)$": "no specification gives its exact result",
    r"pto\.(vsld|vsst|vsta|vstu|pld|pst|dma_(load|store|copy))$": "PTOAS has dropped or renamed it",
    r"hivm\.hir\.custom(_macro)?$": "its code is in a library outside the program",
    r"hivm\.hir\.Conv\ddL1$": "it has no model of convolutions",
    r"hivm\.hir\.(mmadmxL1|load_scale)$": "it has no model of how HIVM lays out microscaling factors",
    r"hivm\.hir\.(mix_group_matmul|embedding_gather|gatherT|scatterT|index_put)$": "only the vendor's "
    "template library says how its tiling operands are used",
    r"hivm\.hir\.get_sys_cnt$": "it has no model of time",
    r"hivm\.hir\.load_scalar$": "it takes a pointer of the LLVM dialect",
    r"pto\.set_store_atomic_cfg$": "it has no model of atomic scalar stores",
    r"pto\.get_veccoreid$": "blocks have no physical core",
    r"llvm\.": "it belongs to the LLVM dialect",
}


def reason_not_modelled(name: str) -> str | None:
    return next((reason for pattern, reason in _GROUPS.items() if re.match(pattern, name)), None)
