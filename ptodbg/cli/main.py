from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from ptodbg.debug.execution import Execution
from ptodbg.debug.launch import Launch, check, read_source
from ptodbg.debug.saving import save_contents
from ptodbg.program.findings import ReadError, UsageError, as_json


def main() -> int:
    p = argparse.ArgumentParser()
    p.add_argument("command")
    p.add_argument("program")
    for o in ("--entry", "--target"):
        p.add_argument(o)
    for o in ("--arg", "--shape", "--save", "-D"):
        p.add_argument(o, action="append", default=[])
    p.add_argument("--blocks", type=int, default=1)
    p.add_argument("--json", action="store_true")
    a = p.parse_args()
    steps = 0
    try:
        if a.command == "check":
            findings = check(read_source(a.program), a.target)
        else:
            shapes = {k: tuple(map(int, v.split("x"))) for k, v in (x.split("=", 1) for x in a.shape)}
            e = Execution(
                read_source(a.program),
                Launch(dict(x.split("=", 1) for x in a.arg), shapes, a.entry, a.target, a.blocks),
                False,
            )
            e.advance()
            findings, steps = e.findings, e.position
            for k, f in (x.split("=", 1) for x in a.save if e.completed):
                save_contents(e.contents(k), Path(f))
    except ReadError as error:
        findings = [error.finding]
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    print(
        json.dumps({"steps": steps, "findings": [as_json(f) for f in findings]})
        if a.json
        else "\n".join(map(str, findings))
    )
    kinds = {f.kind for f in findings if f.severity == "error"}
    return 2 if "syntax" in kinds else 1 if kinds - {"unsupported"} else 3 if kinds else 0
