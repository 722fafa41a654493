"""What ptodbg knows of an instruction, from its record."""

from __future__ import annotations

from dataclasses import dataclass, field

from ptodbg.isa.define.records import Record, all_records
from ptodbg.isa.define.signature import Parameter
from ptodbg.isa.define.verify import Rule
from ptodbg.machine.targets import Pipe


@dataclass
class Entry:
    name: str
    formula: str
    note: str
    usage: str = ""
    pipe: str = ""
    operands: list[tuple[str, str]] = field(default_factory=list)
    rules: dict[str, list[str]] = field(default_factory=dict)
    """Under `every target`, then under each target that has more."""


def names_for(word: str) -> list[str]:
    """`trems`, `TREMS` and `pto.trems` are the same instruction. `vadd` is several."""
    return [
        name
        for name in all_records()
        if f".{name.lower()}".endswith((f".{word.lower()}", f"::{word.lower()}"))
    ]


def entries(name: str) -> list[Entry]:
    return [_entry(record) for record in all_records()[name]]


def _entry(record: Record) -> Entry:
    entry = Entry(record.name, record.formula, record.note)
    if record.is_structure:
        return entry
    entry.usage = f"{record.name} {record.signature}".rstrip()
    entry.pipe = (
        str(record.pipe)
        if isinstance(record.pipe, Pipe)
        else record.pipe.__doc__ or "depends on the operands"
    )
    entry.operands = [(p.name, _describe(p, record)) for p in record.signature.parameters.values()]
    texts = {target: [_rule_text(rule) for rule in rules] for target, rules in record.rules.items()}
    for target in texts:
        texts[target] += [str(hazard) for hazard in record.hazards if str(hazard.on or target) == target]
    common = [text for text in texts["a5"] if text in texts["a2a3"]]
    groups = {"every target": common} | {
        t: [text for text in own if text not in common] for t, own in texts.items()
    }
    entry.rules = {heading: rules for heading, rules in groups.items() if rules}
    return entry


def _describe(parameter: Parameter, record: Record) -> str:
    text = (
        parameter.kind.noun
        + {"in": "", "out": ", written", "in and out": ", read and written"}[parameter.direction]
    )
    text += "".join(
        f", {use.value}" for use, roles in record.signature.uses.items() if parameter.name in roles
    )
    if not parameter.is_optional:
        return text
    return (
        f"{text}; optional"
        if parameter.default in (None, (), [])
        else f"{text}; by default {parameter.default}"
    )


def _rule_text(rule: Rule) -> str:
    if rule.verifier_only:
        return f"{rule.text} (not in C++)"
    return rule.text + {"constraint": "", "unsupported": " (ptodbg's limit)"}.get(
        rule.kind, f" (else {rule.kind})"
    )
