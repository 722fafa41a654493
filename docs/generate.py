"""`python docs/generate.py` rewrites the instruction reference. A test checks that it is current."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ptodbg.frontend.cpp import library
from ptodbg.isa.define.records import all_records
from ptodbg.isa.define.unmodelled import reason_not_modelled

DOCS = Path(__file__).parent
_OP_LISTS = {
    "pto-tile": "PTOAS tile ops",
    "pto-micro": "PTOAS micro-ops",
    "pto-vmi": "PTOAS VMI",
    "hivm": "AscendNPU-IR `hivm.hir`",
}
_GROUPS = {
    "tile": "PTO tiles",
    "vector": "PTO vector micro-ops",
    "vmi": "PTO virtual vector instructions (VMI)",
    "cube": "PTO cube micro-ops",
    "sync": "PTO cores and synchronisation",
    "hivm": "HIVM",
    "ascendc": "Ascend C",
    "simt": "SIMT",
    "host": "PyPTO's orchestration",
    "cce": "Compiler intrinsics",
    "cpp": "C++'s own operations",
    "builtin": "MLIR's own dialects",
}
_INTRODUCTION = """# Instructions

`python docs/generate.py` writes this page from the instruction records. In the REPL, `help trems` adds an
instruction's operands and its rules on each target. PTO's C++ intrinsics, such as `TREMS`, are the tile ops.

## Coverage

The op names of the TableGen files of PTOAS and AscendNPU-IR are listed in `docs/upstream/`. Some modes of
the ops that run are [not modelled](reference/not-modelled.md).
"""
_ASCEND_C = """### Ascend C

These are the names in asc-devkit's API list, less those for the host and the AI CPU. A name counts once for
all its overloads, and one that is provided may still have an overload or a mode that is `unsupported`.
"""


def upstream_ops(name: str) -> list[str]:
    return (DOCS / "upstream" / f"{name}.txt").read_text().split()


def table(heads: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |\n" for line in lines
    )


def coverage() -> str:
    counts, left_out = [], defaultdict(list)
    for name, title in _OP_LISTS.items():
        ops = upstream_ops(name)
        counts.append((title, len(ops), sum(op in all_records() for op in ops)))
        for op in ops:
            if op not in all_records():
                left_out[reason_not_modelled(op)].append(f"`{op}`")
    reasons = [(", ".join(ops), reason) for reason, ops in left_out.items()]
    return table(("List", "Ops", "Modelled"), counts) + "\n" + table(("Left out", "Because"), reasons)


def ascend_c_families() -> dict[str, list[str]]:
    parts = (DOCS / "upstream" / "ascendc.txt").read_text().split("# ")[1:]
    return {title: names.split() for title, _, names in (part.partition("\n") for part in parts)}


def ascend_c_coverage() -> str:
    rows = []
    for title, names in ascend_c_families().items():
        lacking = [f"`{name}`" for name in names if not library.provides(name)]
        rows.append((title, len(names), len(names) - len(lacking), ", ".join(lacking)))
    total = ("**All**", sum(row[1] for row in rows), sum(row[2] for row in rows), "")
    return _ASCEND_C + "\n" + table(("Family", "Names", "Provided", "Left out"), [*rows, total])


def notes_table(names_by_note: dict[str, dict[str, None]]) -> str:
    rows = [(", ".join(names), re.sub(r"[*<]", r"\\\g<0>", note)) for note, names in names_by_note.items()]
    return "\n" + table(("Ops", "Note"), rows) if rows else ""


def instructions() -> str:
    groups, notes = defaultdict(dict), defaultdict(lambda: defaultdict(dict))
    for name, records in sorted(all_records().items()):
        for record in records:
            group = record.body.__module__.split(".")[2]
            groups[group][f"`{name}`", f"`{record.formula}`"] = None
            if record.note:
                notes[group][record.note][f"`{name}`"] = None
    sections = [
        f"## {title}\n\n{table(('Op', 'What it does'), groups[key])}{notes_table(notes[key])}"
        for key, title in _GROUPS.items()
    ]
    return "\n".join([_INTRODUCTION, coverage(), ascend_c_coverage(), *sections])


if __name__ == "__main__":
    (DOCS / "instructions.md").write_text(instructions(), "utf-8")
