"""Binding one op to its record: from the operands that it names to a closure that runs it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from ptodbg.isa.define.hazards import applies
from ptodbg.isa.define.operands import Computed, Fetch, Steering, fetcher, is_steering
from ptodbg.isa.define.records import Record
from ptodbg.isa.define.running import Check, runner
from ptodbg.isa.define.signature import Match, UnknownNameFault
from ptodbg.isa.define.verify import DYNAMIC, Operands, Rule
from ptodbg.machine.channels import Need
from ptodbg.machine.code import Instruction
from ptodbg.machine.core import Core
from ptodbg.machine.targets import TARGETS, Pipe, Target
from ptodbg.machine.values import Tile, View
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault, Finding, usual_severity
from ptodbg.program.ops import Function, Item, Op, Variable
from ptodbg.program.types import IN_REGISTERS, DynamicError, TileType, ViewType


class _Settled(NamedTuple):
    """What became of a record's rules for one outline of operands. Those that it leaves out hold."""

    open: list[tuple[Rule, bool]]
    """Each with whether it is known to wait for the run."""
    facts: dict[str, Any]
    """They keep the outline's ids in use."""


Precedents: TypeAlias = dict[Hashable, _Settled]
"""On one target. A compiler repeats the same few ops on the same few types."""


def bind(
    op: Op,
    records: Sequence[Record],
    function: Function,
    target: Target,
    precedents: Precedents | None = None,
) -> tuple[Instruction, list[Finding]]:
    """The instruction, and the rules that it breaks whatever it is run on. A Fault if no record fits."""
    faults = []
    for record in records:
        try:
            binding = _Binding(op, record, record.signature.match(op), function, target)
        except Fault as fault:
            faults.append(fault)
        else:
            findings = binding.verify({} if precedents is None else precedents)
            return binding.instruction(), findings
    # A name that another form of the op takes is not one that ptodbg lacks.
    known = {name for record in records for name in record.signature.parameters}
    faults = [fault for fault in faults if not (isinstance(fault, UnknownNameFault) and fault.name in known)]
    mixed = Fault(
        "constraint", f"{op.name} mixes operands of different forms", f"`help {op.name}` lists them."
    )
    raise min(faults, key=lambda fault: fault.kind != "unsupported", default=mixed)


class _Binding:
    def __init__(self, op: Op, record: Record, match: Match, function: Function, target: Target) -> None:
        self.op, self.record, self.target, self.function = op, record, target, function
        self.signature, self.items, self.fresh = record.signature, match.items, match.fresh
        self.deferred: list[Rule] = []
        self.constants: dict[str, Any] = {"op": op} if self.signature.wants_op else {}
        self.variables: dict[str, Variable] = {}
        self.computed: dict[str, Computed | Steering] = {}
        self.facts: dict[str, Any] = {}
        self.operands = Operands(self.facts, target, self.items)
        self._bind_operands()

    def _bind_operands(self) -> None:
        items, constants, facts = self.items, self.constants, self.facts
        literal_element = elements.f32
        for name, parameter in self.signature.parameters.items():
            if name not in items:
                constants[name] = facts[name] = parameter.default
                continue
            item, kind = items[name], parameter.kind
            if type(item) is not Variable:
                literal_element = _element_of_data(self.op)
            bound = kind.bind(item, literal_element)
            if item in self.fresh:
                self.computed[name] = Computed(self._allocator(item))
            elif type(bound) is Variable:
                self.variables[name] = bound
            elif type(bound) is Steering or type(bound) is Computed:
                self.computed[name] = bound
            else:
                constants[name] = bound
            facts[name] = constants[name] if name in constants else _fact(item, is_steering(kind, item))
        if self.record.elided:
            self._infer_elided_types()
        types = tuple([result.type for result in self.op.results])
        facts.setdefault("results", types)
        for name, wanted in self.signature.result_parameters.items():
            constants[name] = facts[name] = types[0] if wanted else types

    def _infer_elided_types(self) -> None:
        elided = {
            name: item
            for name, item in self.items.items()
            if isinstance(item, Variable) and isinstance(item.type, TileType) and item.type.elided
        }
        if not (self.record.elided and elided):
            return
        types = self.record.elided(self.operands)
        by_role = {self.signature.outputs[0].name: types} if isinstance(types, TileType) else types
        for name in by_role.keys() & elided.keys():
            variable = elided[name]
            if next(op for op in self.function.ops() if variable in op.operands + op.results) is self.op:
                variable.type = self.facts[name] = by_role[name]

    def _allocator(self, result: Variable) -> Fetch:
        """The SSA form's result is a tile of its own. A snippet may already have placed it with `tassign`."""

        def allocate(core: Core) -> Tile:
            tile, type = core.frame.values[result.slot], result.type
            assert isinstance(type, TileType)
            if not (tile and self.function.is_snippet):
                sources = (core.frame.values[each.slot] for each in self.variables.values())
                rows, cols = next((s.valid for s in sources if isinstance(s, Tile)), type.shape)
                sizes = zip(type.valid_sizes, (rows, cols), type.shape, strict=True)
                valid = [min(source, limit) if size is None else size for size, source, limit in sizes]
                tile = Tile.at(type.with_valid(*valid), core.allocate(result.name, type.space, type.size))
            core.assign(result, tile)
            return tile  # type: ignore[no-any-return]

        return allocate

    def verify(self, precedents: Precedents) -> list[Finding]:
        if not self.record.rules[self.target.name]:
            return []
        findings: dict[str, Finding] = {}
        operands, still_open = self.operands, []
        key = self.record, self.op.statement is None, operands.outline()
        settled = precedents.get(key)
        for rule, waits in settled.open if settled else [(r, r.at_run) for r in self._rules_on(self.target)]:
            try:
                if not waits and rule.is_broken(operands) and rule.kind not in findings:
                    findings[rule.kind] = self._finding(rule)
            except DynamicError:
                self.deferred.append(rule)
                still_open.append((rule, not operands.went_past_outline))
            except (ArithmeticError, LookupError, ValueError):
                # A rule may take for granted those before it.
                if not findings:
                    raise
            else:
                if waits:
                    self.deferred.append(rule)
                if waits or operands.went_past_outline:
                    still_open.append((rule, waits))
        if not (settled or findings):
            precedents[key] = _Settled(still_open, self.facts)
        return list(findings.values())

    def _finding(self, rule: Rule) -> Finding:
        message = rule.complaint(self.op.name, self.operands, self.items)
        severity, fix = rule.severity or usual_severity(rule.kind), self._fix(rule, self.facts)
        return Finding(rule.kind, severity, message, self.op.span, self.op.name, fix)

    def _rules_on(self, target: Target) -> Sequence[Rule]:
        rules = self.record.rules[target.name]
        return [rule for rule in rules if not rule.verifier_only] if self.op.statement else rules

    def _fix(self, rule: Rule, facts: dict[str, Any]) -> str:
        if rule.fix:
            return rule.fix
        rules_are_listed = f"`help {self.op.name}` lists its rules."
        for other in TARGETS.values():
            try:
                rules = self._rules_on(other)
                if not any(each.is_broken(Operands(facts, other, self.items)) for each in rules):
                    elsewhere = f"{other} accepts these operands: use --target {other} if that is your chip."
                    return f"{rules_are_listed} {elsewhere}"
            except (DynamicError, ArithmeticError, LookupError, ValueError):
                continue
        return rules_are_listed

    def _run_time_check(self) -> Check:
        """Applies the deferred rules, once for each combination of what was dynamic."""
        dynamic = [name for name in self.signature.parameters if _is_dynamic(self.facts[name])]
        passed: set[tuple[Any, ...]] = set()

        def check(core: Core, values: dict[str, Any]) -> bool:
            key: tuple[Any, ...] = ()
            for name in dynamic:
                now = values[name]
                key += (now.valid if type(now) is Tile else now.shape if type(now) is View else now,)
            if key in passed:
                return False
            facts = self.facts | {name: _resolved(self.facts[name], values[name]) for name in dynamic}
            operands = Operands(facts, self.target, self.items)
            rule = next((rule for rule in self.deferred if _breaks(rule, operands)), None)
            if rule:
                message = rule.complaint(self.op.name, operands, self.items)
                if rule.kind == "unsupported":
                    raise Fault(rule.kind, message, self._fix(rule, facts))
                core.report(rule.kind, message, self._fix(rule, facts), rule.severity)
            elif len(passed) < 1024:
                passed.add(key)
            return not (rule or dynamic)

        return check

    def instruction(self) -> Instruction:
        record, facts, bound = self.record, self.operands, self.constants | self.variables | self.computed
        results = [] if self.fresh else self.op.results
        check = self._run_time_check() if self.deferred else None
        outputs = [p for p in self.signature.outputs if p.name in self.items]
        written = tuple([p.name for p in outputs]) if outputs else ()
        pipe = record.pipe if isinstance(record.pipe, Pipe) else record.pipe(facts)
        hazards = [each for each in record.hazards if applies(each, self.target, self.items)]
        streams = pipe is Pipe.V and bool(outputs) and not any(map(_is_in_registers, self.op.operands))
        unread = record.unread(facts) if record.unread else ()
        return Instruction(
            self.op,
            runner(record.body, bound, check, streams, hazards, results, written),
            pipe,
            record.formula,
            {
                name: item
                for name, item in self.items.items()
                if isinstance(item, Variable) and name not in unread
            },
            written,
            tuple([p.name for p in outputs if p.direction == "out"]) if outputs else (),
            _needs(record.waits, bound) if record.waits else None,
            also_on=record.also_on,
            traits=record.traits,
            uses=self.signature.uses,
            items=self.items,
            lowers_to=self.record.lowers_to,
        )


def _needs(waits: Callable[[Core, Any], Sequence[Need]], bound: dict[str, Any]) -> Fetch:
    fetches = [(name, fetcher(each)) for name, each in bound.items()]
    return lambda core: waits(core, SimpleNamespace(**{name: fetch(core) for name, fetch in fetches}))


def _is_in_registers(variable: Variable) -> bool:
    return isinstance(variable.type, IN_REGISTERS)


def _element_of_data(op: Op) -> Element:
    """A literal has the type of the data, not of an index that says where it goes."""
    typed = (getattr(variable.type, "element", None) for variable in op.operands + op.results)
    return min(filter(None, typed), key=lambda each: each is elements.index, default=elements.f32)


def _fact(item: Item, steers: bool) -> Any:
    if isinstance(item, list):
        parts = tuple(_fact(part, steers) for part in item)
        return DYNAMIC if any(part is DYNAMIC for part in parts) else parts
    if not isinstance(item, Variable):
        return item
    if not steers:
        return item.type
    return DYNAMIC if item.constant is None else item.constant


def _is_dynamic(fact: Any) -> bool:
    if isinstance(fact, TileType | ViewType):
        return None in (fact.valid_sizes if isinstance(fact, TileType) else fact.sizes)
    return fact is DYNAMIC


def _resolved(fact: Any, value: Any) -> Any:
    if isinstance(value, View):
        return ViewType(fact.element, value.shape, fact.spelling, fact.space, value.strides, fact.offset)
    return value.type if isinstance(value, Tile) else value


def _breaks(rule: Rule, operands: Operands) -> bool:
    try:
        return rule.is_broken(operands)
    except DynamicError:  # About a size that no operand has, such as that of a result yet to be made.
        return False
