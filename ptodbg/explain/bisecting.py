"""Which pass of a compiler broke the program.

Every section that differs from the one before it is run, rather than halving the log: a compiler may break a
program and mend it later, as between splitting a kernel and synchronising its halves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from ptodbg.explain.blame import findings_of
from ptodbg.explain.comparing import Tolerance, outputs_differ
from ptodbg.frontend.mlir.dumps import layers_of, sections_in
from ptodbg.launch.options import LaunchOptions
from ptodbg.program.findings import Assumption, Error, ReadError, UsageError
from ptodbg.program.source import Source
from ptodbg.program.types import TensorType
from ptodbg.replay.execution import Execution
from ptodbg.replay.results import output_keys
from ptodbg.replay.twins import with_inputs_of

MAX_SECTIONS = 10_000
RESULTS = "mismatch"
_SPLIT_TOO_EARLY = "its two halves still work on tensors, which carry nothing from one core to another"


class Culprit(NamedTuple):
    section: int
    """From 1, in the log's order."""
    name: str
    """Of the pass."""


@dataclass
class Version:
    """Sections in a row that hold the same program."""

    first: int
    last: int
    skipped: str = ""
    """Why it could not be run."""
    troubles: set[str] = field(default_factory=set)
    """The kinds of error that the first version lacks or that stop it; `RESULTS` if its results differ."""
    completes: bool = False


class Bisector:
    def __init__(self, log: Source, options: LaunchOptions, tolerance: Tolerance) -> None:
        if not sections_in(log) and "// IR Dump" in log.text:
            raise UsageError(f"{log.name} has text before each `IR Dump` header. Strip it from every line.")
        if not sections_in(log):
            raise UsageError(f"{log.name} has no `IR Dump` header. Compile with --mlir-print-ir-after-all.")
        if len(sections_in(log)) > MAX_SECTIONS:
            raise UsageError(f"{log.name} has more than {MAX_SECTIONS} sections, which is ptodbg's limit")
        if options.pass_name:
            raise UsageError("bisect runs the dump of every pass, so it takes no --pass")
        self._log, self._options, self._tolerance = log, options, tolerance
        self.versions = list(_versions(log))
        self.baseline: Execution | None = None
        self._old_errors: set[str] = set()

    def run(self, on_progress: Callable[[str], None] = lambda text: None) -> None:
        for version in self.versions:
            on_progress(f"Section {version.first} of {self.versions[-1].last}: {self.pass_of(version)}")
            try:
                self._judge(version, self.execution(version.first))
            except Error as error:
                version.skipped = error.finding.message if isinstance(error, ReadError) else str(error)
        if not self.baseline:
            raise UsageError(
                f"no section of {self._log.name} runs to its end. The first: {self.versions[0].skipped}"
            )

    def execution(self, section: int) -> Execution:
        """At its end."""
        options = replace(self._options, pass_name=str(section))
        execution = Execution(
            self._log, with_inputs_of(self.baseline, self._log, options) if self.baseline else options
        )
        execution.advance()
        return execution

    def _judge(self, version: Version, execution: Execution) -> None:
        errors = {finding.kind: finding for finding in findings_of(execution) if finding.severity == "error"}
        if lacking := errors.get("unsupported") or errors.get("internal"):
            version.skipped = lacking.message
        elif self.baseline:
            version.completes, version.troubles = execution.completed, set(errors.keys() - self._old_errors)
            if halt := execution.device.halted_by:  # The first version lived with any error of this kind.
                version.troubles.add(halt.kind)
            if execution.completed and outputs_differ(self.baseline, execution, self._tolerance):
                version.troubles.add(RESULTS)
            if version.troubles and _is_split_in_tensors(execution):
                version.skipped = _SPLIT_TOO_EARLY
        elif halt := execution.device.halted_by:
            version.skipped = halt.message
        elif not output_keys(execution):
            version.skipped = "it writes no output"
        else:
            self.baseline, self._old_errors, version.completes = execution, set(errors), True

    def pass_of(self, version: Version) -> str:
        """The one that made it. What is dumped before a pass is the work of the last."""
        sections = sections_in(self._log)
        is_before = sections[version.first - 1].title.startswith("before") and version.first > 1
        return sections[version.first - 1 - is_before].names[0]

    def verdict(self) -> tuple[Version, Version, str] | None:
        """Of the first trouble that stays: the last version without it, the next, and its kind."""
        ran, found = [version for version in self.versions if not version.skipped], []
        for trouble in sorted({trouble for version in ran for trouble in version.troubles}):
            telling = [version for version in ran if version.completes or trouble != RESULTS]
            good = [version for version in telling if trouble not in version.troubles][-1]
            found += [(good, bad, trouble) for bad in telling[telling.index(good) + 1 :][:1]]
        return min(found, key=lambda each: (each[1].first, each[2] == RESULTS), default=None)

    def assumptions(self) -> list[Assumption]:
        """Of the first run; then each section that was skipped, or whose trouble does not stay."""
        assert self.baseline
        verdict, said = self.verdict(), self.baseline.assumptions
        if self._old_errors:
            what = f"The first section that runs already has errors ({', '.join(sorted(self._old_errors))})."
            said.append(
                Assumption(
                    f"{what} A pass is blamed for those kinds only if they stop the run.",
                    "`ptodbg run --pass N` shows them.",
                )
            )
        earlier = [version for version in self.versions if not verdict or version.first < verdict[1].first]
        for (reason, troubles), group in groupby(
            earlier, lambda v: (v.skipped, not v.skipped and sorted(v.troubles))
        ):
            versions = list(group)
            first, last = versions[0].first, versions[-1].last
            which = f"Section {first}" if first == last else f"Sections {first} to {last}"
            fix = f"`--pass {first}` opens it."
            if reason:
                said.append(Assumption(f"{which} could not be judged: {reason.rstrip('.')}.", fix))
            elif troubles:
                said.append(
                    Assumption(f"{which} had a {' and a '.join(troubles)}, which a later pass mends.", fix)
                )
        return said


def _versions(log: Source) -> Iterator[Version]:
    def text_at(number: int) -> list[str]:
        return sorted(log.text[layer.start : layer.end].strip() for layer in layers_of(log, number))

    for _, group in groupby(range(1, len(sections_in(log)) + 1), text_at):
        numbers = list(group)
        yield Version(numbers[0], numbers[-1])


def _is_split_in_tensors(execution: Execution) -> bool:
    variables = (variable for function in execution.entry for variable in function.variables)
    return len(execution.entry) > 1 and any(isinstance(each.type, TensorType) for each in variables)
