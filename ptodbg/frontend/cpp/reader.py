"""From C++ text to a program: the library, the user's declarations, and the entry lowered."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tree_sitter import Node

from ptodbg.frontend.cpp import builtins, calls, declarations, intrinsics, names, objects, statements, tiles
from ptodbg.frontend.cpp.entities import (
    BOOL,
    LONG,
    VOID,
    Class,
    Constant,
    FunctionText,
    Object,
    Overloads,
    PointerTo,
    Scope,
    Slot,
    Value,
    slot_type,
)
from ptodbg.frontend.cpp.lowering import Lowering
from ptodbg.frontend.cpp.preprocess import OutsideSubset, Unit, children, library_unit, part, preprocess
from ptodbg.frontend.mlir.snippet import Hints
from ptodbg.numerics import elements
from ptodbg.program.findings import ReadError, UsageError, did_you_mean
from ptodbg.program.ops import Function, Program, Statement
from ptodbg.program.source import Source, Span
from ptodbg.program.types import RegisterType, ScalarType, Space, Type

_INCLUDE = Path(__file__).parent / "include"
_PREDEFINED = {
    "__CCE_AICORE__": "310", "__DAV_VEC__": "1", "__cplusplus": "201703L", "GM_ADDR": "__gm__ uint8_t*",
    "AICORE": "__aicore__", "PTO_INTERNAL": "__aicore__ inline", "PTO_INST": "__aicore__ inline",
    "__attribute__(x)": "", "__mix__(cube, vector)": "", "KERNEL_TASK_TYPE_DEFAULT(x)": "",
    "ASCEND_IS_AIV": "constexpr (true)", "ASCEND_IS_AIC": "constexpr (false)",
}  # fmt: skip
_ARCHITECTURES = {"a5": "3510", "a2a3": "2201"}


@dataclass(frozen=True)
class Options:
    entry: str | None = None
    target: str = "a5"
    defines: Mapping[str, str] = field(default_factory=dict)
    folders: Sequence[str] = ()
    headers: Mapping[str, str] | None = None
    hints: Hints = lambda name, position: (None, None)


@cache
def _library() -> Unit:
    return library_unit("\n".join(file.read_text("ascii") for file in sorted(_INCLUDE.glob("*.h"))))


def read_cpp(source: Source, options: Options, every_entry: bool = False) -> Program:
    defines = _PREDEFINED | {"__NPU_ARCH__": _ARCHITECTURES.get(options.target, "3510"), **options.defines}
    if re.search(r"#\s*include\s*.pto/", source.text):
        # With both, the cube's part of a mixed kernel is refused where it meets the other, and not skipped.
        defines |= {"__DAV_CUBE__": "1", f"PTO_NPU_ARCH_{options.target.upper()}": "1"}
    try:
        unit = preprocess(source, defines, options.folders, options.headers)
        program = Program(source, headers=unit.sources[1:])
        entries = (
            _Reader(unit, options).entries() if every_entry and not _statements(unit) else [options.entry]
        )
        program.functions = [_Reader(unit, options).lower(entry) for entry in entries]
    except RecursionError:
        raise ReadError(
            "macros, calls or brackets are nested too deeply", Span(source, 0, 0), kind="unsupported"
        ) from None
    return program


def _statements(unit: Unit) -> list[Node]:
    """Those with no function around them, with the declarations among them."""
    nodes = children(unit.root)
    is_snippet = any(node.type.endswith("_statement") and children(node) for node in nodes)
    return [
        node for node in nodes if node.type.endswith("_statement") or node.type == "declaration"
    ] * is_snippet


class _Reader:
    def __init__(self, unit: Unit, options: Options) -> None:
        self._unit, self._options = unit, options
        self._function = Function("main", unit.span(unit.starts[0]))
        library = Scope(_library(), names=builtins.BUILTINS | tiles.BUILTINS)
        library.names["__is_a2a3"] = Constant(BOOL, int(options.target == "a2a3"))
        self._cx = cx = Lowering(self._function, Scope(unit, library, used=[library]))
        with cx.inside(library):
            for node in children(library.unit.root):
                declarations.declare(cx, node)
        library.names["pto"].names |= intrinsics.INTRINSICS
        snippet = _statements(unit)
        for node in children(unit.root):
            with suppress(OutsideSubset):
                if node not in snippet:
                    declarations.declare(cx, node)

    def entries(self) -> list[str | None]:
        """The kernels; failing those, the vector functions; failing those, what nothing else calls."""
        functions = [f for f in self._functions(self._cx.globals) if f.body and f.name != "main"]
        text = self._unit.text.decode()
        for preferred in (
            lambda f: "__global__" in f.qualifiers,
            lambda f: bool(f.qualifiers),
            lambda f: len(re.findall(rf"\b{re.escape(f.name)}\b", text)) == 1,
        ):
            functions = list(filter(preferred, functions)) or functions
        if not functions:
            self._cx.require_well_formed(self._unit.root, self._cx.globals)
            raise ReadError("there is no device function or statement to read", self._function.span)
        return list(dict.fromkeys(f"{function.scope.path}{function.name}" for function in functions))

    def _functions(self, scope: Scope) -> Iterator[FunctionText]:
        for entity in scope.names.values():
            if isinstance(entity, Overloads):
                yield from entity.functions
            elif isinstance(entity, Scope) and entity.parent is scope:
                yield from self._functions(entity)

    def lower(self, entry: str | None) -> Function:
        cx, function = self._cx, self._function
        try:
            if entry is None and _statements(self._unit):
                self._lower_snippet()
            else:
                self._lower_function(entry or self._only_entry())
        except OutsideSubset as error:
            raise ReadError(str(error), cx.out.span, error.fix, error.kind) from None
        cx.out.emit("func.return")
        function.blocks[0].arguments = function.parameters
        return function

    def _only_entry(self) -> str:
        first, *others = entries = self.entries()
        if others:
            file, listed = self._unit.sources[0].name, ", ".join(map(str, entries))
            raise UsageError(f"{file} has several kernels. Choose with --entry: {listed}")
        return str(first)

    def _lower_function(self, entry: str) -> None:
        cx, function = self._cx, self._function
        text, written = self._find(entry)
        function.span = self._unit.span(text.node.start_byte, text.declarator.end_byte)
        cx.out.statement = Statement(function.span)
        cx.require_well_formed(text.node, text.scope)
        if missing := [p for p in text.template_parameters[len(written) :] if "optional" not in p.type]:
            if not all(map(names.is_type_parameter, missing)):
                form = f"{text.name}<{', '.join(map(names.parameter_name, text.template_parameters))}>"
                raise UsageError(
                    f"{text.name} is a template. Give values for its arguments: --entry '{form}'"
                )
            element = self._options.hints("", 1)[1] or self._options.hints("", 0)[1] or elements.f32
            written += (ScalarType(element),) * len(missing)
        instance = calls.instantiate(cx, text, written, [])
        function.name = instance.name
        arguments = [self._parameter(parameter.name, parameter.type) for parameter in instance.parameters]
        for parameter in instance.parameters:
            parameter.is_reference, parameter.is_const = not isinstance(parameter.type, Class), False
        with cx.vector_scope() if text.qualifiers & {"__simd_vf__", "__simd_callee__"} else nullcontext():
            statements.inline(cx, instance, arguments, None)
        assert text.body
        with cx.inside(text.scope):
            cx.begin_at_end(text.body)

    def _find(self, entry: str) -> tuple[FunctionText, tuple[object, ...]]:
        known = {f"{f.scope.path}{f.name}": f for f in self._functions(self._cx.globals) if f.body}
        name = entry.partition("<")[0].strip()
        text = known.get(name) or next((f for f in known.values() if f.name == name), None)
        if text is None:
            self._cx.require_well_formed(self._unit.root, self._cx.globals) if not known else None
            hint = did_you_mean(name, known) or f"It has {', '.join(map(str, self.entries()))}."
            raise UsageError(f"{self._unit.sources[0].name} has no function {name}. {hint}")
        if "<" not in entry:
            return text, ()
        root = library_unit(
            f"using _ = f<{entry.partition('<')[2].encode('ascii', 'replace').decode()};"
        ).root
        if root.has_error:
            raise UsageError(f"cannot read the template arguments of --entry {entry}")
        scope = text.scope.child()  # The library's names may be given bare.
        scope.used = [ascendc := names.look_up(self._cx, "AscendC"), ascendc.own("Reg")]
        with self._cx.inside(scope):
            return text, names.template_arguments(self._cx, part(part(children(root)[0], "type"), "type"))

    def _parameter(self, name: str, type: Type) -> Value:
        """A struct comes as its bytes, and a pointer that does not say where it points is to GM."""
        if isinstance(type, Class) and list(type.fields) == ["_"]:
            return Object(type, {"_": self._parameter(name, type.fields["_"][0])})
        passed = PointerTo(type, Space.GM) if isinstance(type, Class) else type
        passed = (
            PointerTo(passed.target, passed.space or Space.GM) if isinstance(passed, PointerTo) else passed
        )
        self._function.parameters.append(variable := self._function.new_variable(name, slot_type(passed)))
        slot = Slot(passed, variable)
        return objects.at_address(self._cx, slot, Constant(LONG, 0)) if isinstance(type, Class) else slot

    def _lower_snippet(self) -> None:
        cx, scope = self._cx, self._cx.globals.child()
        self._function.is_snippet = True
        cx.globals.used.append(cx.library.own("pto"))
        cx.require_well_formed(self._unit.root, cx.globals)

        def free_name(name: str) -> Value | None:
            if cx.scope.unit.is_library or cx.out.is_folding or not name[0].islower():
                return None
            shape, element = self._options.hints(name, len(self._function.parameters))
            registers = [v.type.element for v in self._function.variables if isinstance(v.type, RegisterType)]
            pointer = PointerTo(ScalarType(element or next(iter(registers), elements.f32)), Space.UB)
            is_pointer = shape or re.search(r"src|dst|addr|ptr|buf", name, re.IGNORECASE)
            scope.names[name] = self._parameter(name, pointer if is_pointer else ScalarType(elements.u32))
            return scope.names[name]  # type: ignore[no-any-return]

        cx.free_name = free_name
        with cx.calling(statements.Inlined(self._unit.root, VOID, False, cx.out.new_block()), scope, "main"):
            for node in _statements(self._unit):
                statements.statement(cx, node)
