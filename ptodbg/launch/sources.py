"""From a file to a program, in whichever language it is."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ptodbg.frontend.mlir.modules import read_mlir
from ptodbg.isa.define.assembler import Linker
from ptodbg.launch.entry import target_of
from ptodbg.launch.folders import Build, read_build
from ptodbg.launch.inputs import Inputs
from ptodbg.launch.options import LaunchOptions
from ptodbg.program.files import read_file
from ptodbg.program.findings import Finding, owning_faults
from ptodbg.program.ops import Program
from ptodbg.program.source import Source, Span

MLIR_SUFFIXES = (".pto", ".mlir")
CPP_SUFFIXES = (".asc", ".cpp", ".cc", ".cce", ".h", ".hpp")


def read_source(path: str | Path) -> Source:
    """Of a file, or of a PyPTO build folder."""
    return read_build(Path(path)) if Path(path).is_dir() else read_file(path)


def is_cpp(source: Source) -> bool:
    """By the file's name, or for pasted text, by whether it has none of MLIR's `%names`."""
    suffix = Path(source.name).suffix.lower()
    if suffix in CPP_SUFFIXES + MLIR_SUFFIXES:
        return suffix in CPP_SUFFIXES
    code = re.sub(r'//.*|"[^"\n]*"', "", source.text) if ";" in source.text else ""
    return ";" in code and not re.search(r"(^|[(,=\[]|\.\w+ )\s*%\w|func\.func", code, re.MULTILINE)


def read_program(source: Source, launch: LaunchOptions, inputs: Inputs, every_entry: bool = False) -> Program:
    """A C++ program has only the entry, unless `every_entry` is asked for."""
    if not is_cpp(source):
        return read_mlir(source, inputs.hint, launch.pass_name)
    from ptodbg.frontend.cpp.reader import Options, read_cpp

    options = Options(
        launch.entry,
        launch.target or "a5",
        launch.defines,
        launch.includes,
        launch.headers,
        inputs.hint,
        (lambda name, position: None) if launch.first_release else inputs.element,
        launch.follows_build,
        inputs.has_parts,
    )
    return read_cpp(source, options, every_entry)


def check(source: Source, target: str | None = None, **options: Any) -> list[Finding]:
    """What is wrong with any of the program's functions, without running it."""
    if isinstance(source, Build):
        from ptodbg.launch.orchestration import Linked

        with owning_faults(Span(source, 0, 0), "reading the program"):
            return _distinct(Linked(source, LaunchOptions(target=target, **options)).findings)
    with owning_faults(Span(source, 0, 0), "reading the program"):
        program = read_program(source, LaunchOptions(target=target, **options), Inputs(), every_entry=True)
    linkers: dict[str, Linker] = {}
    for function in program.functions:
        if function.blocks:
            its_target = target_of(function, target)
            linkers.setdefault(its_target.name, Linker(program, its_target)).routine(function)
    return _distinct([finding for linker in linkers.values() for finding in linker.findings])


def _distinct(findings: list[Finding]) -> list[Finding]:
    """A C++ function is inlined at each call, and has its findings again there."""
    return sorted({(f._span, f.message): f for f in findings}.values(), key=lambda f: (f.file, f.line))
