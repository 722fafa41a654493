"""Which cores a kernel says that it is launched on."""

from __future__ import annotations

import re
from typing import NamedTuple

from ptodbg.frontend.cpp import llvm


class TaskType(NamedTuple):
    """How many of each make a block."""

    cube: int
    vector: int


_VECTOR, _CUBE = TaskType(0, 1), TaskType(1, 0)
_BY_NAME = {
    "AIV_ONLY": _VECTOR,
    "AIC_ONLY": _CUBE,
    "MIX_AIV_1_0": _VECTOR,
    "MIX_AIC_1_0": _CUBE,
    "MIX_AIC_1_1": TaskType(1, 1),
    "MIX_AIC_1_2": TaskType(1, 2),
}
_BY_META_TYPE = dict(enumerate(_BY_NAME.values()))
_BY_TEMPLATE_NUMBER = dict(zip(("0", "1", "4", "5", "6", "7"), _BY_NAME.values(), strict=True))
_BY_MARK = {"vector": _VECTOR, "cube": _CUBE, "mix 0 1": _VECTOR, "mix 1 0": _CUBE}
_BY_MARK |= {"mix 1 1": TaskType(1, 1), "mix 1 2": TaskType(1, 2)}


def task_type(module: llvm.Module, entry: llvm.Function, selected: str) -> TaskType | None:
    """`selected` is what `ASCENDC_TPL_KERNEL_TYPE_SEL` gives this instance."""
    found = [
        *(_BY_MARK.get(mark) for mark in module.marks.get(entry.name, ())),
        _BY_NAME.get(selected.removeprefix("ASCENDC_TPL_")) or _BY_TEMPLATE_NUMBER.get(selected),
        *map(_BY_META_TYPE.get, _set_by_macro(module, entry, "__task_type_of_key")),
        *map(_BY_META_TYPE.get, _set_by_macro(module, entry, "__task_type_default")),
    ]
    return next(filter(None, found), TaskType(1, 2) if _makes_matmul(module, entry) else None)


def _makes_matmul(module: llvm.Module, entry: llvm.Function) -> bool:
    """The build then makes a mixed kernel, unless it is told otherwise."""
    if all(each.instruction != "Matmul" for each in module.functions.values()):
        return False
    reached = [entry]
    for function in reached:
        callees = (module.functions.get(name) for name in dict.fromkeys(function.callees))
        reached += [each for each in callees if each and each not in reached]
    return any(each.instruction == "Matmul" for each in reached)


def _set_by_macro(module: llvm.Module, entry: llvm.Function, stem: str) -> list[int]:
    """Each use makes a static variable, whose mangled name begins with that of its function."""
    others = [name for name, marks in module.marks.items() if "kernel" in marks and name != entry.name]
    foreign = tuple(
        f"@_ZZ{name[3:]}E" if name.startswith("@_Z") else f"@_ZZ{len(name) - 1}{name[1:]}E" for name in others
    )
    names = [name for name in module.variable_names if re.search(rf"\d{stem}", name)]
    variables = [module.variable(name) for name in names if not name.startswith(foreign)]
    return [variable.initial.atom for variable in variables if variable]
