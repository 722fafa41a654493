"""From C++ text to a program: which entry, with which macros, on which kinds of core."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ptodbg.frontend.cpp.aliases import mark_aliases
from ptodbg.frontend.cpp.debuginfo import DebugInfo
from ptodbg.frontend.cpp.entries import (
    POINTER,
    HiddenEntry,
    OfFunction,
    OfSnippet,
    is_snippet,
    likely_entries,
)
from ptodbg.frontend.cpp.headers import Headers
from ptodbg.frontend.cpp.operators.defines import build_defines
from ptodbg.frontend.cpp.parameters import ElementOf, lower_entry
from ptodbg.frontend.cpp.repairs import Compilation, refusal
from ptodbg.frontend.mlir.snippet import Hints
from ptodbg.isa.define.declarations import TILE_CALLS
from ptodbg.isa.define.records import records_of
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Assumption, ReadError, UsageError
from ptodbg.program.ops import Block, Function, Op, Program
from ptodbg.program.source import Source, Span
from ptodbg.program.types import Space, TileType

_CHIPS = {"a5": ("310", "3510"), "a2a3": ("220", "2201")}
_ASKS_FOR_CORE = re.compile(r"__DAV_(C\d+_)?(CUBE|VEC)__|ASCEND_IS_(NOT_)?AI[CV]|g_coreType")


@dataclass(frozen=True)
class Options:
    entry: str | None = None
    target: str = "a5"
    defines: Mapping[str, str] = field(default_factory=dict)
    folders: Sequence[str] = ()
    headers: Mapping[str, str] | None = None
    """Where given, they stand in for the file system."""
    hints: Hints = lambda name, position: (None, None)
    element_of: ElementOf = lambda name, position: None


def read_cpp(source: Source, options: Options, every_entry: bool = False) -> Program:
    headers = Headers(source, options.folders, options.headers)
    reader = _Reader(headers, options)
    try:
        if options.entry is None and is_snippet(source):
            functions = reader.halves(None)
        else:
            entries = [options.entry] if options.entry else reader.entries(every_entry)
            functions = [function for entry in entries for function in reader.halves(entry)]
    except RecursionError:
        message = "calls, types or brackets are nested too deeply, which is ptodbg's limit"
        raise ReadError(message, Span(source, 0, 0), kind="unsupported") from None
    return Program(source, functions, headers=headers.to_keep(), assumptions=list(reader.assumptions))


def _macros(options: Options, kind: str) -> dict[str, str]:
    (chip, architecture), core = _CHIPS.get(options.target, _CHIPS["a5"]), "CUBE" if kind == "cube" else "VEC"
    flags = [f"__DAV_{core}__", f"__DAV_C{chip}__", f"__DAV_C{chip}_{core}__", "__NPU_DEVICE__", "__CCE__"]
    flags += [f"PTO_NPU_ARCH_{options.target.upper()}", "__CCE_IS_AICORE__"]
    given = {name: " ".join(str(value).splitlines()) for name, value in options.defines.items()}
    return {**dict.fromkeys(flags, "1"), "__CCE_AICORE__": chip, "__NPU_ARCH__": architecture, **given}


class _Reader:
    def __init__(self, headers: Headers, options: Options) -> None:
        self._headers, self._options = headers, options
        self.assumptions: dict[Assumption, None] = {}

    def _macros(self, kind: str) -> dict[str, str]:
        given = _macros(self._options, kind)
        return build_defines(self._headers.used, given) | given

    def entries(self, every: bool) -> list[str]:
        main = self._headers.main
        likely = likely_entries(main)
        names = list(dict.fromkeys(each.name for each in likely))
        is_plain = sum(each.text.count("__global__") for each in self._headers.used) == len(likely)
        if len(names) != 1 or not is_plain:
            names = self._kernels([each.name for each in likely if each.template_parameters], names)
        if names[1:] and not every:
            raise UsageError(f"{main.name} has several kernels. Choose with --entry: {', '.join(names)}")
        return names

    def _kernels(self, templates: list[str], written: list[str]) -> list[str]:
        """Macros may make kernels and `#if` hide them, so where the text leaves a doubt clang is asked."""
        main = self._headers.main
        if written and not any("__global__" in source.text for source in self._headers.used):
            return written
        compilation = Compilation(self._headers, self._macros("vector"))
        info = DebugInfo(module := compilation.compile())
        nodes = [
            info[module.functions[name].debug] for name, marks in module.marks.items() if "kernel" in marks
        ]
        found = [node.name for node in nodes if "<" not in node.name]
        found = [next((each for each in written if each.endswith(f"::{name}")), name) for name in found]
        if names := (found and list(dict.fromkeys(found + templates))) or written:
            return names
        if compilation.errors:
            raise refusal(compilation.errors[0])
        raise ReadError("there is no device function or statement to read", Span(main, 0, 0))

    def halves(self, entry: str | None) -> list[Function]:
        """The entry, or where guards give the two kinds of core different work, one for each."""
        try:
            vector, marks = self._lower(entry, "vector")
        except HiddenEntry:
            return [self._lower(entry, "cube")[0]]
        if "vector" in marks or not any(_ASKS_FOR_CORE.search(source.text) for source in self._headers.used):
            return [vector]
        try:
            cube, _ = self._lower(entry, "cube")
        except HiddenEntry:
            return [vector]
        if "cube" in marks or (_work(cube) and not _work(vector)):
            return [cube]
        if not _work(cube) or _work(cube) == _work(vector):
            return [vector]
        cube.attributes["pto.kernel_kind"], vector.attributes["pto.kernel_kind"] = "cube", "vector"
        _drop_foreign_calls(cube.blocks, "cube")
        _drop_foreign_calls(vector.blocks, "vector")
        return [cube, vector]

    def _lower(self, entry: str | None, kind: str) -> tuple[Function, set[str]]:
        headers, options, macros = self._headers, self._options, self._macros(kind)
        compilation = (
            OfFunction(headers, macros, entry, options.hints)
            if entry
            else OfSnippet(headers, macros, options.hints)
        )
        module = compilation.compile()
        pointer = module.variable(f"@{POINTER}")
        if not (pointer and (found := module.functions.get(pointer.initial.atom))):
            raise UsageError(f"{headers.main.name} only declares {entry}, so there is nothing to run")
        function = lower_entry(compilation, DebugInfo(module), found, options.element_of)
        function.is_snippet = entry is None
        mark_aliases(function)
        self.assumptions |= dict.fromkeys(compilation.assumptions())
        return function, module.marks.get(found.name, set())


def _work(function: Function) -> list[tuple[str, Span]]:
    """The ops that do more than compute scalars and describe tiles."""
    return [(op.name, op.span) for op in function.ops() if _does_work(op)]


def _does_work(op: Op) -> bool:
    if op.name == "cpp.store":
        return op.items[1].type.space is not Space.STACK
    return op.name == "cpp.refused" or any(record.pipe is not Pipe.S for record in records_of(op.name))


def _drop_foreign_calls(blocks: list[Block], kind: str) -> None:
    """Outside any guard, a tile call is compiled for both kinds of core, and does nothing on one."""
    for block in blocks:
        block.ops[:] = [op for op in block.ops if _core_for(op) in (kind, None)]
        for region in (region for op in block.ops for region in op.regions):
            _drop_foreign_calls(region, kind)


def _core_for(op: Op) -> str | None:
    spaces = {each.type.space for each in op.operands if isinstance(each.type, TileType)}
    if not (spaces and _does_work(op)):
        return None
    if all(op.name != form.op for forms in TILE_CALLS.values() for form in forms):
        return None
    return "vector" if Space.UB in spaces and Space.L0C not in spaces else "cube"
