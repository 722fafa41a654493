"""Running the clang of the `ziglang` wheel on files that exist only for it."""

from __future__ import annotations

import json
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ptodbg.program.findings import Fault, UsageError

MAX_CPU_SECONDS = 4
MAX_MEMORY_BYTES = 4 << 30
_WAIT_PER_CPU_SECOND = 30 if sys.platform == "linux" else 5
"""Only Linux can limit the CPU time of another process."""
# Of clang's targets, only nvptx lets a method be called on an object in another address space.
_OPTIONS = (
    "clang -cc1 -triple nvptx64 -x c++ -std=c++17 -nostdsysteminc -nobuiltininc -I/included -o - -emit-llvm "
    "-disable-llvm-passes -debug-info-kind=standalone -fno-rtti -fno-threadsafe-statics -fgnuc-version=4.2.1 "
    "-ffp-contract=off -fnative-half-type -fbfloat16-excess-precision=none -fdollars-in-identifiers "
    "-Wno-everything -ferror-limit 200 -ftemplate-backtrace-limit=0 -fno-caret-diagnostics "
    "-fdiagnostics-print-source-range-info -fdeclspec -H -sys-header-deps"
)
_DIAGNOSTIC = re.compile(
    r"^(?:(.+?):(\d+):(\d+):(?:(\{[-\d:{}]+):)? )?(fatal error|error|note): (.*)", re.MULTILINE
)
_RANGE, _INCLUDED = re.compile(r"\{(\d+):(\d+)-(\d+):(\d+)\}"), re.compile(r"^\.+ (.+)", re.MULTILINE)


class Point(NamedTuple):
    path: str
    line: int
    column: int
    """In bytes."""


@dataclass
class Diagnostic:
    point: Point
    message: str
    is_fatal: bool = False
    ranges: list[tuple[Point, Point]] = field(default_factory=list)
    """What clang would underline."""
    notes: list[Diagnostic] = field(default_factory=list)


class Compiled(NamedTuple):
    ir: str
    errors: list[Diagnostic]
    included: set[str]
    """The paths that the preprocessor went into."""


def compile_files(
    files: Mapping[str, str], root: str, checks_access: bool = True, patience: int = 1
) -> Compiled:
    """`files` are by absolute path, and are all that clang can open. `patience` multiplies its time."""
    seconds = MAX_CPU_SECONDS * patience
    options = _OPTIONS.split() if checks_access else [*_OPTIONS.split(), "-fno-access-control"]
    with tempfile.TemporaryDirectory(prefix="ptodbg-") as folder:
        entries = []
        for number, (path, text) in enumerate(files.items()):
            (copy := Path(folder, str(number))).write_bytes(text.encode(errors="replace"))
            entries.append({"type": "file", "name": path, "external-contents": str(copy)})
        overlay = {"version": 0, "redirecting-with": "redirect-only", "use-external-names": False}
        Path(folder, "files").write_text(
            json.dumps(overlay | {"roots": entries}, ensure_ascii=False), "utf-8"
        )
        status, output, said = _run([*options, "-ivfsoverlay", str(Path(folder, "files")), root], seconds)
    errors: list[Diagnostic] = []
    for path, line, column, ranges, level, message in _DIAGNOSTIC.findall(said):
        diagnostic = Diagnostic(
            Point(path, int(line or 1), int(column or 1)), message, level == "fatal error"
        )
        for numbers in _RANGE.findall(ranges):
            first, start, last, end = map(int, numbers)
            diagnostic.ranges.append((Point(path, first, start), Point(path, last, end)))
        if errors and message.startswith(("constexpr evaluation hit", "constexpr evaluation exceeded")):
            errors[-1].message += f": {message}"
        if not message.startswith("too many errors"):
            (errors[-1].notes if level == "note" and errors else errors).append(diagnostic)
    if status == -signal.SIGSEGV:
        fix = "It may have met templates that are nested without end, or a fault of its own."
        raise Fault("unsupported", "clang crashed on this program", fix)
    if status not in (0, 1) or (status and not errors):
        limits = f"{seconds} s and {MAX_MEMORY_BYTES >> 30} GB"
        fix = "A template, a macro or a constant expression may grow without end."
        raise Fault("unsupported", f"clang did not finish within {limits}, which is ptodbg's limit", fix)
    return Compiled(output, errors, set(_INCLUDED.findall(said)))


def _run(arguments: list[str], seconds: int) -> tuple[int, str, str]:
    package = find_spec("ziglang")
    if not (package and package.origin):
        raise UsageError("reading C++ needs the package ziglang, which ptodbg depends on. Reinstall ptodbg.")
    command, pipe = [str(Path(package.origin).with_name("zig")), *arguments], subprocess.PIPE
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as process:
        try:
            _limit(process.pid, seconds)
            output, said = process.communicate(timeout=seconds * _WAIT_PER_CPU_SECOND)
        except subprocess.TimeoutExpired:
            return -1, "", ""
        finally:
            process.kill()
    return process.returncode, output.decode(errors="replace"), said.decode(errors="replace")


def _limit(pid: int, seconds: int) -> None:
    if sys.platform == "linux":
        import resource

        limits = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: MAX_MEMORY_BYTES}
        for kind, most in (limits | {resource.RLIMIT_CORE: 0}).items():
            with suppress(OSError, ValueError):  # It has ended, or has a lower limit already.
                resource.prlimit(pid, kind, (most, most))
