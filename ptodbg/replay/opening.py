"""Opening a program, a trace or a bundled example."""

from __future__ import annotations

from pathlib import Path

from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.sources import read_source
from ptodbg.program.findings import UsageError, did_you_mean
from ptodbg.program.source import Source
from ptodbg.replay.execution import Execution
from ptodbg.replay.stepper import Stepper


def is_trace(path: Path) -> bool:
    return path.suffix.lower() == ".ptotrace"


def open_file(path: Path, launch: LaunchOptions) -> Stepper:
    """A program at its start, or a trace at the step where it was saved."""
    if not is_trace(path):
        return Stepper(Execution(read_source(path), launch), path)
    from ptodbg.replay.traces import load_trace

    if launch.args or launch != LaunchOptions():
        raise UsageError("a trace has its own launch, so it takes no launch options")
    return load_trace(path)


def examples() -> dict[str, Path]:
    """The bundled programs, by name."""
    files = sorted((Path(__file__).parent.parent / "examples").iterdir())
    return {file.stem: file for file in files if not file.name.startswith("_")}


def example(name: str) -> Source:
    if not (file := examples().get(name)):
        hint = did_you_mean(name, examples()) or f"They are {', '.join(examples())}."
        raise UsageError(f"there is no example {name}. {hint}")
    return read_source(file) if file.is_dir() else Source(file.name, file.read_text("utf-8"))
