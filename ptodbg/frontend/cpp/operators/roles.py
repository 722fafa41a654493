"""Telling the launch what each of a kernel's parameters is: a tensor, its tiling or its workspace."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ptodbg.frontend.cpp.operators.usage import Usage, struct_of
from ptodbg.program.ops import FIELDS, UNTYPED_INPUT, Function, Variable
from ptodbg.program.structs import ACCESSED_AS, STRUCT, TENSOR_LIST, TILING, WORKSPACE
from ptodbg.program.types import PointerType

SYSTEM_WORKSPACE = "@_ZN11__Workspace6systemE"
"""The library's variable behind `GetSysWorkSpacePtr`."""
RESERVED_WORKSPACE = 16 << 20


def workspace_of(function: Function) -> Variable | None:
    """The parameter that the kernel's head marks, or else the last that is called so."""
    marked = re.search(r"__kfc_workspace__[^,)]*?(\w+)\s*[,)]", function.span.text)
    pattern = marked[1] if marked else r"(?i)\w*workspace\w*"
    return next(
        (
            each
            for each in function.parameters[::-1]
            if re.fullmatch(pattern, each.name) and isinstance(each.type, PointerType)
        ),
        None,
    )


def mark_roles(function: Function, usages: Sequence[Usage]) -> None:
    for parameter, usage in zip(function.parameters, usages, strict=False):
        if UNTYPED_INPUT not in (attributes := parameter.attributes):
            continue
        names = parameter.name
        if usage.is_list:
            attributes[TENSOR_LIST] = True
        elif structs := usage.tilings or usage.structs:
            attributes[STRUCT] = struct = struct_of(structs)
            attributes.setdefault(FIELDS, struct.fields.copy)
            names += struct.name
        else:
            attributes[ACCESSED_AS] = [*usage.accessed_as]
        if usage.is_read and (usage.tilings or "tiling" in names.lower()):
            attributes[TILING] = True
    if (workspace := workspace_of(function)) and any(
        TILING in each.attributes for each in function.parameters
    ):
        workspace.attributes[WORKSPACE] = True
