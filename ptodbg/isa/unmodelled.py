"""Whole groups of real ops that ptodbg leaves out, so that it can say why."""

from __future__ import annotations

import re

_GROUPS = {
    r"pto\.comm\.": "it needs communication between devices",
    r"pto\.vmi\.": "it belongs to the VMI instruction set",
    r"pto\.(vselrv2|vaddreluconv|vmulconv)$": "no specification gives its exact result",
    r"pto\.(vsld|vsst|vsta|vstu|pld|pst|dma_(load|store|copy))$": "PTOAS has dropped or renamed it",
    r"llvm\.": "it belongs to the LLVM dialect",
    r"pto\.(section\.simt|simt_|store_vfsimt|get_(tid|lane|grid_dim|block_dim|block_idx_)|shuffle_|vote_|redux_"
    r"|atomic_|ldg$|stg$|syncthreads|threadfence|keep$|resume$)": "it belongs to the SIMT instruction set",
}


def reason_not_modelled(name: str) -> str | None:
    return next((reason for pattern, reason in _GROUPS.items() if re.match(pattern, name)), None)
