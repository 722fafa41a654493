"""An instruction is one record. Execution, operand checks, `help` and the reference all come from it."""

from __future__ import annotations

import re
import sys
from bisect import insort
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from typing import Any, TypeAlias, TypeVar

from ptodbg.isa.define.hazards import Hazard
from ptodbg.isa.define.homes import Homes, homes_in, modules_of
from ptodbg.isa.define.signature import Signature
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.machine.channels import Need
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import TileType

Lowering: TypeAlias = Callable[[Any, Op], None]
"""It takes the Assembler, and lays out the op's regions and jumps."""
Body = TypeVar("Body", bound=Callable[..., Any])

# Each is looked at only when a name is not found in those before it.
_PACKAGES = (
    "builtin",
    "tile",
    "sync",
    "vector",
    "cube",
    "hivm",
    "ascendc",
    "cce",
    "cpp",
    "host",
    "simt",
    "vmi",
)
_RECORDS: dict[str, list[Record]] = {}
_OF_DIALECT = {
    "arith": (Trait.EXPRESSION, Trait.ARITHMETIC),
    **dict.fromkeys(("math", "cf", "cpp"), (Trait.EXPRESSION,)),
    # They work on whole arrays, which the compiler will move by DMA.
    **dict.fromkeys(("bufferization", "linalg", "vector"), (Trait.BYPASSES_CACHE,)),
}


def _module_being_imported() -> str:
    """A family's records have their bodies in one module, and are made by calls in others."""
    frame = sys._getframe()
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


@dataclass(eq=False)
class Record:
    name: str
    formula: str
    body: Callable[..., Any]
    traits: frozenset[Trait] = frozenset()
    is_structure: bool = False
    """Its body is a Lowering, which lays out regions and jumps."""
    pipe: Pipe | Callable[[Operands], Pipe] = Pipe.S
    rules: Mapping[str, Sequence[Rule]] = field(default_factory=dict)
    waits: Callable[[Core, Any], Sequence[Need]] | None = None
    elided: Callable[[Operands], TileType | Mapping[str, TileType]] | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    ignores: Sequence[str] = ()
    segments: str = ""
    note: str = ""
    also_on: Sequence[Pipe] = ()
    unread: Callable[[Operands], Collection[str]] | None = None
    hazards: Sequence[Hazard] = ()
    lowers_to: str = ""
    home: str = field(default_factory=_module_being_imported)

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.body, self.aliases, self.ignores, self.segments)


def instruction(
    name: str,
    formula: str,
    *,
    traits: Collection[Trait] = (),
    pipe: Pipe | Callable[[Operands], Pipe] = Pipe.S,
    rules: Sequence[Rule] = (),
    a2a3: Sequence[Rule] = (),
    a5: Sequence[Rule] = (),
    waits: Callable[[Core, Any], Sequence[Need]] | None = None,
    elided: Callable[[Operands], TileType | Mapping[str, TileType]] | None = None,
    aliases: Mapping[str, str] | None = None,
    ignores: Sequence[str] = (),
    segments: str = "",
    note: str = "",
    also_on: Sequence[Pipe] = (),
    unread: Callable[[Operands], Collection[str]] | None = None,
    hazards: Sequence[Hazard] = (),
    lowers_to: str = "",
) -> Callable[[Body], Body]:
    """Records a body `(core, operands…)`, which returns the op's results. Its annotations are its syntax.

    A name may have several records. An op runs by the first whose operands it fits.

    traits    what it is, for the code that must not ask its name
    pipe      one, or a function of the operands, whose docstring tells `help` which it gives
    rules     hold on every target; `a2a3` and `a5` add those of one
    waits     the signals that it takes before it runs, from the core and its operands' values
    elided    the destination's type, where the text leaves it out and it is not that of the source;
              or the types of several tiles, by role
    aliases   other spellings of parameters, as {spelling: parameter}
    ignores   attributes and keywords that change no value, such as cache hints
    segments  the parameters in the order of the generic form's operands, where that is not their own
    note      what `help` should add to the formula
    also_on   the other pipes that have a phase of it
    unread    the roles that give only their type, so that a stop does not show them as inputs
    hazards   the scratch space and the flags that the device takes, and the operands that must not overlap
    lowers_to the op that computes the same once it is lowered, which `diff` pairs it with
    """

    def record(body: Body) -> Body:
        by_target = {"a2a3": (*rules, *a2a3), "a5": (*rules, *a5)}
        details = (pipe, by_target, waits, elided, aliases or {}, ignores, segments, note, also_on, unread)
        made = Record(name, formula, body, _with_dialect(name, traits), False, *details, hazards, lowers_to)
        # By module, so that their order does not depend on which op was asked for first.
        insort(_RECORDS.setdefault(name, []), made, key=lambda each: each.home)
        return body

    return record


def structure(name: str, formula: str, *traits: Trait) -> Callable[[Lowering], Lowering]:
    """Records an op that has regions, jumps, or takes more than one step."""

    def record(lowering: Lowering) -> Lowering:
        _RECORDS[name] = [Record(name, formula, lowering, _with_dialect(name, traits), is_structure=True)]
        return lowering

    return record


def _with_dialect(name: str, traits: Collection[Trait]) -> frozenset[Trait]:
    return frozenset([*traits, *_OF_DIALECT.get(name.partition(".")[0], ())])


def traits_of(op: Op) -> frozenset[Trait]:
    """For an op that is not bound yet. Every record of a name has the same, but for how it computes."""
    records = records_of(op.name)
    return records[0].traits if records else frozenset()


def short_name(name: str) -> str:
    """Without its dialect or namespace, as users type it."""
    return re.split(r"\.|::", name.removeprefix("hivm.").replace("pto.vmi.", "pto."), maxsplit=1)[-1]


def records_of(name: str) -> list[Record]:
    return _RECORDS[name] if _load(name) else all_records().get(name, [])


def all_records() -> Mapping[str, list[Record]]:
    for package in _PACKAGES:
        _import_package(package)
    return _RECORDS


@cache
def _load(name: str) -> bool:
    """Imports the modules that hold the name's records, if it is known which they are."""
    modules = next((homes[name] for homes in map(_homes_in, _PACKAGES) if name in homes), [])
    for module in modules:
        import_module(module)
    return bool(modules) and name in _RECORDS


@cache
def _homes_in(package: str) -> Homes:
    return homes_in(package, _learn_homes)


def _learn_homes(package: str) -> Homes:
    modules, homes = _import_package(package), Homes()
    for name, records in _RECORDS.items():
        if own := [record.home for record in records if record.home in modules]:
            homes[name] = list(dict.fromkeys(own))
    return homes


@cache
def _import_package(package: str) -> set[str]:
    return {import_module(module).__name__ for module in modules_of(package)}
