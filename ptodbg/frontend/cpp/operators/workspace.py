"""Which parameter of a kernel is its workspace."""

from __future__ import annotations

import re
from collections.abc import Sequence

SYSTEM_WORKSPACE = "@_ZN11__Workspace6systemE"
"""The library's variable behind `GetSysWorkSpacePtr`."""


def workspace_position(parameters: Sequence[str], head: str) -> int | None:
    """The one that the kernel's head marks, or else the last that is called so."""
    if (marked := re.search(r"__kfc_workspace__[^,)]*?(\w+)\s*[,)]", head)) and marked[1] in parameters:
        return parameters.index(marked[1])
    named = [position for position, name in enumerate(parameters) if "workspace" in name.lower()]
    return named[-1] if named else None
