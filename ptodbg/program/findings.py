"""What ptodbg has to say about a program, and the exceptions that carry it."""

from __future__ import annotations

import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from ptodbg.program.origins import Origin
from ptodbg.program.source import Span

Severity: TypeAlias = Literal["error", "warning"]
Kind: TypeAlias = Literal[
    "syntax",
    "unsupported",
    "constraint",
    "out-of-bounds",
    "misaligned",
    "capacity",
    "divide-by-zero",
    "race",
    "deadlock",
    "unbalanced-sync",
    "mismatch",
    "uninitialized",
    "overlap",
    "nonfinite",
    "inexact",
    "overflow",
    "target-dependent",
    "internal",
]

OUTPUT_FAILURES = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""What is printed has nowhere to go, which is no fault of ptodbg's."""

_PACKAGE = Path(__file__).parents[1]
_WARNINGS = {"uninitialized", "overlap", "nonfinite", "inexact", "overflow", "target-dependent"}


def usual_severity(kind: Kind) -> Severity:
    return "warning" if kind in _WARNINGS else "error"


@dataclass(frozen=True)
class Finding:
    """Something wrong or doubtful at one place in the program."""

    kind: Kind
    severity: Severity
    message: str
    _span: Span
    op: str | None = None
    fix: str | None = None
    step: int = 0
    """The step that first showed it, or 0 if reading the program did."""
    core: str | None = None
    count: int = 1
    _related: tuple[tuple[str, Span], ...] = ()
    """Other places that are involved, each with a word on its part."""

    @property
    def file(self) -> str:
        return self._span.source.name

    @property
    def line(self) -> int:
        return self._span.line

    @property
    def column(self) -> int:
        return self._span.column

    @property
    def origin(self) -> Origin | None:
        """The `file`, `line` and `column` of the Python that a compiler made the op from, if it says."""
        return self._span.origin

    def __str__(self) -> str:
        text = f"{self._span}: {self.severity}: {self.message} [{self.kind}]"
        text += f"\n  from {self.origin}" if self.origin else ""
        return f"{text}\n  {self.fix}" if self.fix else text

    def __repr__(self) -> str:
        return f"<{self.kind} {self.severity} at line {self.line}: {self.message}>"


class Assumption(NamedTuple):
    """A guess that ptodbg made, or a check that it cut short, and how the user can settle it."""

    what: str
    fix: str

    def __str__(self) -> str:
        return f"{self.what} {self.fix}"


def as_json(finding: Finding) -> dict[str, Any]:
    names = ("kind", "severity", "file", "line", "column", "op", "message", "fix", "step", "core", "count")
    related = [
        {"file": span.source.name, "line": span.line, "note": note, "origin": _origin_json(span.origin)}
        for note, span in finding._related
    ]
    more = {"origin": _origin_json(finding.origin), "related": related}
    return {name: getattr(finding, name) for name in names} | more


def _origin_json(origin: Origin | None) -> dict[str, Any] | None:
    return {"file": origin.file, "line": origin.line, "column": origin.column} if origin else None


class Error(Exception):
    """The base of the exceptions that ptodbg raises on purpose. The message is meant for the user."""


class UsageError(Error):
    """A request that cannot be met: a wrong input, an unknown name, a file that is not there."""


class ReadError(Error):
    """The program cannot be read."""

    def __init__(self, message: str, span: Span, fix: str | None = None, kind: Kind = "syntax") -> None:
        self.finding = Finding(kind, "error", message, span, fix=fix)
        super().__init__(str(self.finding))


class Fault(Exception):
    """Raised by an instruction after which the program has no clear meaning. It ends the run."""

    def __init__(self, kind: Kind, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.kind, self.message, self.fix = kind, message, fix


def our_fault(error: Exception, doing: str) -> Fault:
    """An exception inside ptodbg, which says nothing of the program."""
    from traceback import extract_tb

    places = [(Path(frame.filename), frame.lineno) for frame in extract_tb(error.__traceback__)]
    ours = [f" at {path.parent.name}/{path.name}:{line}" for path, line in places if _PACKAGE in path.parents]
    return Fault(
        "internal",
        f"ptodbg failed while {doing} ({type(error).__name__}: {error}{''.join(ours[-1:])})",
        "This is a fault of ptodbg, not of your program. Please report it to ptodbg's maintainers, with this "
        "message, the output of `ptodbg --version`, and the program or a trace (`ptodbg run --trace FILE`).",
    )


@contextmanager
def owning_faults(span: Span, doing: str) -> Iterator[None]:
    """Turns any exception that was not raised on purpose into the finding `internal`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Error) or (isinstance(error, OSError) and error.errno in OUTPUT_FAILURES):
            raise
        fault = our_fault(error, doing)
        raise ReadError(fault.message, span, fault.fix, fault.kind) from error


def way_to_origin(name: str, index: str = "") -> str:
    """The fix for an undefined value. What C++ leaves unnamed goes by its text, which `why` cannot take."""
    if re.fullmatch(r"%\S+|[\w.]+(\[\d+\])*", name):
        return f"`why {name}{index}` leads to its origin."
    return f"`why NAME{index}`, for a variable in it, leads to its origin."


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    from difflib import get_close_matches

    close = get_close_matches(word, list(choices), n=3, cutoff=cutoff)
    return f"Did you mean {either(close)}?" if close else None


def either(choices: Iterable[object], conjunction: str = "or") -> str:
    """`a, b or c`."""
    *most, last = map(str, choices)
    return f"{', '.join(most)} {conjunction} {last}" if most else last
