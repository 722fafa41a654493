"""From C++ text to a program: which entry, with which macros, on which kinds of core."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ptodbg.frontend.cpp import llvm
from ptodbg.frontend.cpp.aliases import mark_aliases
from ptodbg.frontend.cpp.debuginfo import DebugInfo
from ptodbg.frontend.cpp.entries import (
    POINTER,
    HiddenEntry,
    OfFile,
    OfFunction,
    OfSnippet,
    is_snippet,
    likely_entries,
)
from ptodbg.frontend.cpp.headers import Headers
from ptodbg.frontend.cpp.library import tile_calls
from ptodbg.frontend.cpp.operators.build import Build
from ptodbg.frontend.cpp.operators.launches import Launch, launches_in
from ptodbg.frontend.cpp.operators.scanning import without_comments
from ptodbg.frontend.cpp.operators.task_types import TaskType, task_type
from ptodbg.frontend.cpp.parameters import ElementOf, Given, lower_entries
from ptodbg.frontend.cpp.repairs import Compilation, refusal
from ptodbg.frontend.mlir.snippet import Hints
from ptodbg.isa.define.guards import GUARDS_VECTOR_CALLS
from ptodbg.isa.define.records import records_of
from ptodbg.machine.targets import Pipe
from ptodbg.program.findings import Assumption, ReadError, UsageError
from ptodbg.program.ops import LAUNCHED_BLOCKS, VECTOR_CORES, Block, Function, Op, Program
from ptodbg.program.source import Source, Span
from ptodbg.program.types import PointerType, Space, TileType

_CHIPS = {"a5": ("310", "3510"), "a2a3": ("220", "2201")}
_ASKS_FOR_CORE = re.compile(r"__DAV_(C\d+_)?(CUBE|VEC)__|ASCEND_IS_(NOT_)?AI[CV]|g_coreType|EngineType::")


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
    follows_build: bool = True
    has_parts: Callable[[str, int], bool] = lambda name, position: False


class _Compiled(NamedTuple):
    compilation: Compilation
    module: llvm.Module
    entry: llvm.Function
    task_type: TaskType | None


def read_cpp(source: Source, options: Options, every_entry: bool = False) -> Program:
    headers = Headers(source, options.folders, options.headers)
    reader = _Reader(headers, options)
    try:
        if options.entry is None and is_snippet(source):
            functions = reader.kernel(None)
        else:
            entries = [options.entry] if options.entry else reader.entries(every_entry)
            functions = [function for entry in entries for function in reader.kernel(entry)]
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
        self._launches = (
            list(launches_in(headers.used, _macros(options, "vector"))) if options.follows_build else []
        )

    def _build(self, kind: str, entry: str | None = None) -> Build:
        return Build(self._headers.used, _macros(self._options, kind), entry or "")

    def entries(self, every: bool) -> list[str]:
        main = self._headers.main
        likely = likely_entries(main)
        names = list(dict.fromkeys(each.name for each in likely))
        if len(names) != 1 or _kernel_marks(self._headers.used) != len(likely):
            names = self._kernels([each.name for each in likely if each.template_parameters], names)
        launched = [name for name in names if self._launches_of(name)]
        if names[1:] and len(launched) == 1 and not every:
            what = f"The entry is taken to be {launched[0]}, the one kernel that the file launches."
            self.assumptions[Assumption(what, "--entry picks another.")] = None
            names = launched
        elif launched and every:  # A template that is not launched has no arguments to be checked with.
            templates = {each.name for each in likely if each.template_parameters}
            names = [name for name in names if name in launched or name not in templates]
        names = [instance for name in names for instance in self._instances(name)]
        if names[1:] and not every:
            raise UsageError(f"{main.name} has several kernels. Choose with --entry: {', '.join(names)}")
        return names

    def _launches_of(self, entry: str) -> list[Launch]:
        name = entry.partition("<")[0].rpartition("::")[2].strip()
        return [each for each in self._launches if each.name == name]

    def _instances(self, name: str) -> list[str]:
        """Of a template that is launched with several sets of arguments."""
        found = [name + each.template_arguments for each in self._launches_of(name) if each.arguments]
        return list(dict.fromkeys(found)) if len(set(found)) > 1 else [name]

    def _kernels(self, templates: list[str], written: list[str]) -> list[str]:
        """Macros may make kernels and `#if` hide them, so where the text leaves a doubt clang is asked."""
        main = self._headers.main
        if written and not any("__global__" in source.text for source in self._headers.used):
            return written
        compilation = OfFile(self._headers, self._build("vector"))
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

    def kernel(self, entry: str | None) -> list[Function]:
        """With what a launch in the file's host code says of it."""
        launches = self._launches_of(entry or "")
        known = [each for each in launches if each.arguments]
        if entry and "<" not in entry and len({each.arguments for each in known}) == 1:
            entry += known[0].template_arguments
            what = f"The entry is {entry}, as line {known[0].span.line} launches it."
            self.assumptions[Assumption(what, "--entry gives other arguments.")] = None
        functions = self._halves(entry)
        if len(counts := {each.blocks for each in launches}) == 1 and (blocks := counts.pop()):
            functions[0].attributes[LAUNCHED_BLOCKS] = blocks
        if entry:
            compiled = [each for each in self._headers.used if each in self._headers.included]
            said = self._build("vector", entry).assumptions(compiled, any(map(_work, functions)))
            self.assumptions |= dict.fromkeys(said)
        return functions

    def _halves(self, entry: str | None) -> list[Function]:
        """A function for each kind of core that its task type names, or else that its guards give work."""
        try:
            vector = self._compile(entry, "vector")
        except HiddenEntry:
            return self._lower(self._compile(entry, "cube"))
        match vector.task_type:
            case None if any(_ASKS_FOR_CORE.search(source.text) for source in self._headers.used):
                return self._by_guards(entry, vector)
            case None | TaskType(cube=0):
                return self._lower(vector)
            case TaskType(vector=0):
                (cube,) = self._lower(self._compile(entry, "cube"))
                cube.attributes["pto.kernel_kind"] = "cube"
                return [cube]
        pair = _paired(*self._lower(self._compile(entry, "cube"), vector))
        pair[0].attributes[GUARDS_VECTOR_CALLS] = True
        pair[1].attributes[VECTOR_CORES] = vector.task_type.vector
        for block in pair[0].blocks:
            block.ops[:] = [op for op in block.ops if not op.regions]  # Vector scopes and threads.
        return pair

    def _by_guards(self, entry: str | None, for_vector: _Compiled) -> list[Function]:
        try:
            for_cube = self._compile(entry, "cube")
        except HiddenEntry:
            return self._lower(for_vector)
        vector, cube = self._lower(for_vector, for_cube)
        if for_cube.task_type == TaskType(1, 0) or (_work(cube) and not _work(vector)):
            return [cube]
        return [vector] if not _work(cube) or _work(cube) == _work(vector) else _paired(cube, vector)

    def _compile(self, entry: str | None, kind: str) -> _Compiled:
        headers, hints, build = self._headers, self._options.hints, self._build(kind, entry)
        compilation = (
            OfFunction(headers, build, entry, hints) if entry else OfSnippet(headers, build.macros, hints)
        )
        module = compilation.compile()
        pointer = module.variable(f"@{POINTER}")
        if not (pointer and (found := module.functions.get(pointer.initial.atom))):
            raise UsageError(f"{headers.main.name} only declares {entry}, so there is nothing to run")
        declared = task_type(module, found, build.selection.get("ASCENDC_TPL_KERNEL_TYPE_SEL", ""))
        is_heeded = self._options.follows_build or bool(
            {"cube", "vector"} & module.marks.get(found.name, set())
        )
        return _Compiled(compilation, module, found, declared if is_heeded else None)

    def _lower(self, *halves: _Compiled) -> list[Function]:
        given = Given(self._options.element_of, self._options.has_parts, self._options.follows_build)
        functions = lower_entries([half[:3] for half in halves], given)
        for function, (compilation, *_) in zip(functions, halves, strict=True):
            function.is_snippet = isinstance(compilation, OfSnippet)
            mark_aliases(function)
            self.assumptions |= dict.fromkeys(compilation.assumptions())
        return functions


def _kernel_marks(sources: Sequence[Source]) -> int:
    """How often `__global__` stands in the text, but for comments and a macro that nothing uses."""
    text = "\n".join(without_comments(source.text) for source in sources)
    for macro in re.findall(r"#\s*define\s+(\w+).*__global__", text):
        rest = re.sub(rf"#\s*(define|undef|ifn?def)\s+{macro}\b.*", "", text)
        text = text if macro in rest else rest
    return text.count("__global__")


def _paired(cube: Function, vector: Function) -> list[Function]:
    for function, kind in ((cube, "cube"), (vector, "vector")):
        function.attributes["pto.kernel_kind"] = kind
        _drop_foreign_calls(function.blocks, kind)
    return [cube, vector]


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
    pointed_into = {each.type.space for each in op.operands if isinstance(each.type, PointerType)}
    if pointed_into == {Space.GM, Space.L1}:
        return "cube"
    spaces = {each.type.space for each in op.operands if isinstance(each.type, TileType)}
    if not (spaces and _does_work(op)):
        return None
    if all(op.name != form.op for forms in tile_calls().values() for form in forms):
        return None
    return "vector" if Space.UB in spaces and Space.L0C not in spaces else "cube"
