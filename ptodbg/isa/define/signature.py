"""Matching what an op's text gives to the parameters of an instruction's body.

Positional parameters take the operands in the order written, and `Out` ones the destinations. Any parameter
takes the clause, attribute or keyword of its name, whether the text has that in camel case or not. A
parameter whose annotation is a Type gets the type of the first result, and one named `op` gets the op.
Whatever is left over is a mismatch: nothing that a program says is ever dropped in silence.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal, get_args, get_origin, get_type_hints

from ptodbg.isa.define.operands import Choice, Kind, Repeated, Scalar, Several, direction_of, kind_of, uses_of
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Item, Op, Variable, Word
from ptodbg.program.traits import Use
from ptodbg.program.types import OpaqueType, TileType, Type

DYNAMIC_ENTRY = -(2**63)  # MLIR's mark for a dynamic entry in a `static_sizes` list.
# `candidates` lists the library templates that the compiler may expand an op into.
_BOOKKEEPING = ("operand_segment_sizes", "result_segment_sizes", "candidates", "debug_instruction_number")
MARKS = "*"
"""Among a record's `ignores`: any attribute that it does not declare. Passes leave such notes on ops."""


@dataclass(eq=False)
class Parameter:
    name: str
    kind: Kind
    direction: Literal["in", "out", "in and out"]
    is_positional: bool
    default: Any

    @cached_property
    def is_optional(self) -> bool:
        return self.default is not inspect.Parameter.empty


@dataclass
class Match:
    items: dict[str, Item] = field(default_factory=dict)
    fresh: list[Variable] = field(default_factory=list)
    """Results that stand for destinations, as in the ISA manual's SSA form."""


class UnknownNameFault(Fault):
    def __init__(self, op: Op, name: str) -> None:
        super().__init__("unsupported", f"ptodbg does not model `{name}` on {op.name}", _usage(op))
        self.name = name


class Signature:
    def __init__(
        self, body: Callable[..., Any], aliases: Mapping[str, str], ignores: Sequence[str], segments: str
    ) -> None:
        hints = get_type_hints(body, include_extras=True)
        self._aliases, self._segments = aliases, segments.split()
        self._ignored = {*map(snake_case, ignores), *_BOOKKEEPING}
        self.parameters: dict[str, Parameter] = {}
        self.result_parameters: dict[str, Any] = {}
        """The class of the result's type, or None for one that takes the types of all the results."""
        self.uses: dict[Use, list[str]] = {}
        """The parameters that have each use."""
        self.wants_op = hints.get("op") is Op
        for name, declared in list(inspect.signature(body).parameters.items())[1:]:
            if _is_static_type(hint := hints[name]):
                self.result_parameters[name] = None if get_origin(hint) is tuple else hint
            elif hint is not Op:
                direction = direction_of(hint)
                for use in uses_of(hint):
                    self.uses.setdefault(use, []).append(name)
                is_positional = declared.kind is not declared.KEYWORD_ONLY and direction == "in"
                self.parameters[name] = Parameter(
                    name, kind_of(hint), direction, is_positional, declared.default
                )
        self.inputs = [parameter for parameter in self.parameters.values() if parameter.is_positional]
        self.outputs = [parameter for parameter in self.parameters.values() if parameter.direction != "in"]
        named = [parameter for parameter in self.parameters.values() if not parameter.is_positional]
        self._options = [parameter for parameter in named if isinstance(parameter.kind, Choice)]
        self._required = [p.name for p in named if p.direction == "in" and not p.is_optional]

    def __str__(self) -> str:
        def listed(parameters: list[Parameter]) -> str:
            return ", ".join(f"[{p.name}]" if p.is_optional else p.name for p in parameters)

        return (
            f"ins({listed(self.inputs)}) outs({listed(self.outputs)})"
            if self.outputs
            else listed(self.inputs)
        )

    def is_steered_by(self, name: str) -> bool:
        """Not if it is ignored, or is data, whose undefinedness goes on into the result."""
        parameter = self._parameter(name)
        return parameter is not None and parameter.kind is not kind_of(Scalar)

    def match(self, op: Op) -> Match:
        """Raises a Fault that says why the op does not fit."""
        match, loose = Match(), list(op.items)
        named = self._by_clause(op)
        outs = op.clause("outs")
        if op.form == "generic" and self._segments:
            segments = self._by_segment(op)
            loose, outs = segments.pop("ins", []), segments.pop("outs", None)
            named = list(segments.items())
        loose = self._take_keywords((op.clause("ins") or []) + loose, named)
        for name, item in _merge_static_lists([*named, *op.attributes.items()]) if op.attributes else named:
            self._take_named(op, name, item, match)

        inputs, outputs = self.inputs, self.outputs
        if match.items:
            inputs = [parameter for parameter in inputs if parameter.name not in match.items]
            outputs = [parameter for parameter in outputs if parameter.name not in match.items]
        if outs is None and outputs and any(isinstance(result.type, TileType) for result in op.results):
            if not all(isinstance(result.type, TileType) for result in op.results):
                raise Fault("unsupported", f"ptodbg does not read {op.name} with these results", _usage(op))
            outs = match.fresh = op.results
        found = _fit(inputs, loose), _fit(outputs, outs or [])
        if outs is None and outputs:
            found = self._fit_undivided(op, inputs, outputs, loose), {}
        if found[0] is None or found[1] is None:
            raise self._mismatch(op, [*loose, *(outs or [])])
        match.items |= found[0] | found[1]
        if absent := [name for name in self._required if name not in match.items]:
            raise Fault("constraint", f"{op.name} needs {', '.join(absent)}")
        for hint in self.result_parameters.values():
            if hint and not (op.results and isinstance(op.results[0].type, hint)):
                raise self._mismatch(op, op.results, "give")
        return match

    def _fit_undivided(
        self, op: Op, inputs: list[Parameter], outputs: list[Parameter], items: list[Item]
    ) -> dict[str, Item] | None:
        """Without `outs`, the destination comes first in the manual's assembly, and otherwise as declared."""
        if op.form == "generic" and len(items) > sum(not p.is_optional for p in inputs + outputs):
            raise Fault(
                "unsupported", f"ptodbg does not read the generic form of {op.name} with these operands"
            )
        destination_first = _fit(outputs + inputs, items) if op.form == "assembly" else None
        declared = [parameter for parameter in self.parameters.values() if parameter in inputs + outputs]
        return destination_first or _fit(declared, items)

    def _by_clause(self, op: Op) -> list[tuple[str, Item]]:
        """In `atomic(op = add)`, the inner clause goes to `atomic_op` if there is such a parameter."""
        named: list[tuple[str, Item]] = []
        for name, items, within in op.clauses:
            if name not in ("ins", "outs") and (items or all(name != each.within for each in op.clauses)):
                named.append((f"{within}_{name}" if f"{within}_{name}" in self.parameters else name, items))
        return named

    def _by_segment(self, op: Op) -> dict[str, list[Item]]:
        """The generic form's operands. Each `name*` takes an equal share of the rest; namesakes join.

        `ins` and `outs` are shared out as those clauses are. Some versions of the op lack a last `name?`.
        """
        names = [name.rstrip("*?") for name in self._segments]
        sizes = op.attributes.get("operandSegmentSizes") or op.attributes.get("operand_segment_sizes")
        if sizes is None:
            stars = sum(name.endswith("*") for name in self._segments)
            spare = (len(op.items) - len(self._segments) + stars) // max(stars, 1)
            sizes = [spare if name.endswith("*") else 1 for name in self._segments]
        if len(sizes) == len(names) - 1 and self._segments[-1].endswith("?"):
            names.pop()
        if len(sizes) != len(names) or sum(sizes) < len(op.items):
            raise self._mismatch(op, op.items)
        rest = iter(op.items)
        named: dict[str, list[Item]] = {}
        for name, size in zip(names, sizes, strict=True):
            items = [item for _, item in zip(range(size), rest, strict=False)]
            parameter = self.parameters.get(name)
            if items or (parameter and not parameter.is_optional and isinstance(parameter.kind, Several)):
                named.setdefault(name, []).extend(items)
        return named

    def _take_keywords(self, items: list[Item], named: list[tuple[str, Item]]) -> list[Item]:
        """Moves to `named` the flags, the options' values, and each operand that follows its own name."""
        loose, rest = [], iter(items)
        for item in rest:
            if not isinstance(item, str):
                loose.append(item)
            elif option := next((p for p in self._options if p.kind.accepts(item)), None):
                named.append((option.name, item))
            elif isinstance(item, Word) and (parameter := self._parameter(item)):
                named.append((item, True if parameter.default is False else next(rest, None)))
            elif not (isinstance(item, Word) and snake_case(item) in self._ignored):
                loose.append(item)
        return loose

    def _parameter(self, name: str) -> Parameter | None:
        return self.parameters.get(self._aliases.get(name) or snake_case(name))

    def _take_named(self, op: Op, name: str, item: Item, match: Match) -> None:
        parameter = self._parameter(name)
        if parameter is None:
            # In MLIR an attribute with a dialect's prefix may be discarded without changing the meaning.
            is_mark = "." in name or (MARKS in self._ignored and name in op.attributes)
            if not is_mark and snake_case(name) not in self._ignored:
                raise UnknownNameFault(op, name)
            return
        if isinstance(parameter.kind, Repeated):
            item = [*match.items.get(parameter.name, []), item]
        elif isinstance(item, list) and len(item) == 1 and not parameter.kind.accepts(item):
            item = item[0]
        elif not parameter.kind.accepts(item) and parameter.kind.accepts([item]):
            item = [item]
        if not parameter.kind.accepts(item):
            is_new_mode = isinstance(parameter.kind, Choice) and isinstance(item, str)
            message = f"{name} of {op.name} is {_describe(item)}, where {parameter.kind.noun} is expected"
            raise Fault("unsupported" if is_new_mode else "constraint", message, _usage(op))
        if not isinstance(parameter.kind, Repeated) and match.items.get(parameter.name, item) != item:
            both = f"{_describe(match.items[parameter.name])} and {_describe(item)}"
            raise Fault("constraint", f"{op.name} gives {parameter.name} twice, as {both}", "Keep one.")
        match.items[parameter.name] = item

    def _mismatch(self, op: Op, items: list[Item], verb: str = "take") -> Fault:
        for variable in op.operands + op.results:
            if isinstance(variable.type, OpaqueType) and "<" in variable.type.text:
                return Fault("unsupported", f"ptodbg does not model {op.name} on {variable.type}")
        for item in items:
            if isinstance(item, Word) and not any(p.kind.accepts(item) for p in self.inputs):
                return Fault("unsupported", f"ptodbg does not model `{item}` on {op.name}", _usage(op))
        given = ", ".join(map(_describe, items)) or "nothing"
        expected = ", ".join(f"{p.name} ({p.kind.noun})" for p in self.inputs + self.outputs) or "nothing"
        return Fault("constraint", f"{op.name} does not {verb} {given}", f"Its operands are {expected}.")


def _fit(parameters: list[Parameter], items: list[Item]) -> dict[str, Item] | None:
    """The items shared out in order. Brackets that no parameter wants, as in `%p[%i]`, are looked through."""
    if not parameters:
        return {} if items.count([]) == len(items) else None
    if len(items) == len(parameters) and all(map(_accepts, parameters, items)):
        return {parameter.name: item for parameter, item in zip(parameters, items, strict=True)}
    first, *rest = parameters
    takes: list[tuple[Item, int]] = [(items[0], 1)] if items and first.kind.accepts(items[0]) else []
    if isinstance(first.kind, Several):
        takes += [(items[:n], n) for n in range(len(items), -1, -1) if first.kind.accepts(items[:n])]
    for item, count in takes:
        if (others := _fit(rest, items[count:])) is not None:
            return others if first.is_optional and not count else {first.name: item} | others
    if first.is_optional and (others := _fit(rest, items)) is not None:
        return others
    return _fit(parameters, items[0] + items[1:]) if items and isinstance(items[0], list) else None


def _accepts(parameter: Parameter, item: Item) -> bool:
    return parameter.kind.accepts(item)


def _merge_static_lists(named: list[tuple[str, Item]]) -> list[tuple[str, Item]]:
    """The generic form splits `[4, %n]` into `static_sizes = [4, dynamic]` and the operands `sizes`."""
    static = {name.removeprefix("static_"): item for name, item in named if name.startswith("static_")}
    static = {name: entries for name, entries in static.items() if isinstance(entries, list)}
    merged = [(name, item) for name, item in named if name.removeprefix("static_") not in static]
    for name, entries in static.items():
        dynamic = iter(dict(named).get(name, []))
        merged.append((name, [next(dynamic, None) if entry == DYNAMIC_ENTRY else entry for entry in entries]))
    return merged


def _is_static_type(hint: Any) -> bool:
    hint = next(iter(get_args(hint)), hint)
    return isinstance(hint, type) and issubclass(hint, Type)


def _describe(item: Item) -> str:
    if isinstance(item, list):
        return f"[{', '.join(map(_describe, item))}]"
    return f"{item.name} ({item.type})" if isinstance(item, Variable) else f"`{item}`"


def _usage(op: Op) -> str:
    return f"`help {op.name}` lists what it takes."


@cache
def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\.", "_", name).lower()
