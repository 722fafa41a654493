"""How C++ spells an instruction. It is declared in the module of its record."""

from __future__ import annotations

from typing import NamedTuple

from ptodbg.isa.define.records import all_records


class TileCall(NamedTuple):
    op: str
    roles: list[str]
    settings: list[str]


TILE_CALLS: dict[str, list[TileCall]] = {}
_BLOCKS: list[tuple[str, str]] = []
_ALIASES: list[tuple[str, str, str]] = []


def declare(namespace: str, text: str, **former_names: str) -> None:
    """Adds C++ declarations to the library. Each begins at the margin, and its further lines are indented.

    A function with no body is the instruction of its name, less `AscendC::` and any leading `_`. Its record
    takes, in snake case:

    NAME         a parameter or a template argument. An enumerator is its name, an array a tuple, and a class
                 that has a member `_` is that member
    NAME_FIELD   each field of any other struct
    old.NAME     what a reference that is not const held before. The record returns its new value, after
                 the function's own result
    type.NAME    a type argument

    A function with a body is helper code, which is inlined and never stepped into. A class may call only
    functions whose names begin with `_`. Each of `former_names` lists the calls that it also stands for.
    """
    _BLOCKS.append((namespace, text))
    _ALIASES.extend(
        (namespace, alias, name) for alias, names in former_names.items() for name in names.split()
    )


def declare_tile_call(name: str, *forms: str) -> None:
    """One of PTO's `TXXX(…)` calls, with any events last, and options in its brackets or its arguments.

    Each form lists the record's names for the other arguments. `a=b` is one argument in two roles, `&a` a
    pointer to a tile, and `<a>` a number in the template's brackets. `~a` is in a layout that MLIR lacks,
    which goes to `a_layout`, as the shape of a ConvTile does to `a_shape`. The op is the call's name in lower
    case, unless the form begins with another. `TXXX_IMPL` is the same call.
    """
    if name not in TILE_CALLS:
        declare("pto", f"__TILE_CALL({name})\n__TILE_CALL({name}_IMPL)")
    for words in map(str.split, forms):
        op = words.pop(0) if "." in words[0] else f"pto.{name.lower()}"
        settings = [word.strip("<>") for word in words if word[0] == "<"]
        TILE_CALLS.setdefault(name, []).append(TileCall(op, [w for w in words if w[0] != "<"], settings))


def all_declared() -> tuple[list[tuple[str, str]], list[tuple[str, str, str]]]:
    """In an order that does not depend on which module was imported first."""
    all_records()
    return sorted(_BLOCKS), sorted(_ALIASES)
