"""The top level of a file: aliases, modules and functions."""

from __future__ import annotations

import re
from itertools import count

from ptodbg.frontend.mlir.attributes import AttributeReader
from ptodbg.frontend.mlir.dumps import Dump, choose_dump, layers_of, sections_in
from ptodbg.frontend.mlir.operations import OpReader
from ptodbg.frontend.mlir.scope import Scope
from ptodbg.frontend.mlir.snippet import Hints, SnippetScope
from ptodbg.frontend.mlir.tokens import METADATA, Cursor
from ptodbg.program.findings import ReadError
from ptodbg.program.ops import Block, Function, Item, Program
from ptodbg.program.source import Source, Span
from ptodbg.program.types import FunctionType, Type

_GLOBALS = ("memref.global", '"memref.global"', "llvm.mlir.global")


def read_mlir(
    source: Source, hints: Hints = lambda name, position: (None, None), pass_name: str | None = None
) -> Program:
    """`pass_name` chooses a dump of a compiler's log, by its pass or by the number of its section."""
    if pass_name and re.fullmatch(r"\d{1,9}", pass_name):
        program, *newer = (_read(source, hints, layer) for layer in layers_of(source, int(pass_name)))
        for function in (function for layer in newer for function in layer.functions):
            _replace_function(program, function)
        program.dump = f"{sections_in(source)[int(pass_name) - 1].title} (section {pass_name})"
        return program
    return _read(source, hints, choose_dump(source, pass_name))


def _read(source: Source, hints: Hints, dump: Dump | None) -> Program:
    try:
        program = _FileReader(Cursor(source, dump.start, dump.end) if dump else Cursor(source), hints).read()
    except RecursionError:
        raise ReadError("modules or attributes are nested too deeply", Span(source, 0, 0)) from None
    program.dump = dump.title if dump else None
    return program


def _replace_function(program: Program, function: Function) -> None:
    """It was dumped alone, so it takes its module from the one that it replaces."""
    twins = [each for each in program.functions if each.name == function.name]
    model = (twins or program.functions)[-1]
    function.scope, function.module_attributes = model.scope, model.module_attributes
    function.attributes = model.module_attributes | function.attributes
    program.functions = [each for each in program.functions if each not in twins[-1:]] + [function]
    program.functions.sort(key=lambda each: each.span.start)


class _FileReader:
    def __init__(self, cursor: Cursor, hints: Hints) -> None:
        self._cursor = cursor
        self._attributes = AttributeReader(cursor)
        self._program = Program(cursor.source)
        self._module_numbers = count()
        self._snippet = Function("main", cursor.span_of(0), blocks=[Block()], is_snippet=True)
        self._snippet_scope = SnippetScope(self._snippet, cursor, hints)

    def read(self) -> Program:
        while self._cursor.token:
            self._member(())
        self._snippet_scope.close()
        if not self._program.functions:
            raise ReadError("there is no function or op to read", self._cursor.span_of(0))
        self._attributes.note_origins()
        return self._program

    def _member(self, scope: tuple[int, ...]) -> None:
        cursor, token = self._cursor, self._cursor.token
        if token[:1] in ("#", "!") and cursor.peek() == "=":
            self._attributes.alias_definition()
        elif token in ("module", "builtin.module", '"builtin.module"'):
            self._module((*scope, next(self._module_numbers)))
        elif token in ("func.func", "func", '"func.func"', "llvm.func"):
            function = Function("", cursor.span_of(cursor.index), scope)
            reader = OpReader(self._attributes, Scope(function, cursor))
            (self._generic_function if token.startswith('"') else self._function)(function, reader)
            self._program.functions.append(function)
        elif token in _GLOBALS:
            self._program.globals.append(OpReader(self._attributes, self._snippet_scope).op())
        elif token.startswith(METADATA):
            cursor.take()
        elif token == "}":
            raise cursor.error("this `}` closes nothing")
        else:
            self._snippet.blocks[0].ops.append(OpReader(self._attributes, self._snippet_scope).op())
            if self._snippet not in self._program.functions:
                self._program.functions.append(self._snippet)
        self._attributes.location()

    def _module(self, scope: tuple[int, ...]) -> None:
        cursor, first = self._cursor, len(self._program.functions)
        generic = cursor.take().startswith('"')
        if generic:
            attributes = self._generic_opening()
        else:
            if cursor.token.startswith("@"):
                cursor.take()
            attributes = self._attributes.optional_dictionary() if cursor.accept("attributes") else {}
        cursor.expect("{")
        while not cursor.accept("}"):
            if not cursor.token:
                raise cursor.expected("`}` to close the module")
            if cursor.token.startswith("^"):
                cursor.take()
                cursor.expect(":")
            else:
                self._member(scope)
        if generic:
            attributes |= self._generic_closing()
        for function in self._program.functions[first:]:
            function.attributes = attributes | function.attributes
            function.module_attributes = attributes | function.module_attributes

    def _function(self, function: Function, reader: OpReader) -> None:
        cursor, attributes, start = self._cursor, self._attributes, self._cursor.index
        cursor.take()
        if cursor.token in ("private", "public", "nested", "internal"):
            function.is_private = cursor.take() != "public"
        if not cursor.token.startswith("@"):
            raise cursor.expected("the function's name, such as @kernel")
        function.name = attributes.literal()
        parameters: list[tuple[str, Type]] = []
        marks = []
        cursor.expect("(")
        for _ in cursor.elements(")"):
            parameters.append(("%_", attributes.type()) if attributes.at_type() else reader.typed_name())
            marks.append(attributes.optional_dictionary())
            attributes.location()
        function.result_types = attributes.type_group() if cursor.accept("->") else []
        function.attributes = attributes.optional_dictionary() if cursor.accept("attributes") else {}
        function.span = cursor.span_from(start)
        if cursor.token == "{":
            self._set_body(function, reader.region(None, parameters), marks)
        else:
            function.parameters = [function.new_variable(*parameter) for parameter in parameters]

    def _generic_function(self, function: Function, reader: OpReader) -> None:
        cursor, start = self._cursor, self._cursor.index
        cursor.take()
        attributes = self._generic_opening()
        function.span = cursor.span_from(start)
        blocks = reader.region(None)
        function.attributes = attributes | self._generic_closing()
        signature = function.attributes.pop("function_type", None)
        if not isinstance(signature, FunctionType) or "sym_name" not in function.attributes:
            raise ReadError("expected the attributes function_type and sym_name", function.span)
        function.name = function.attributes.pop("sym_name")
        function.result_types = list(signature.results)
        function.is_private = function.attributes.pop("sym_visibility", "public") != "public"
        if blocks[0].ops:
            self._set_body(function, blocks, function.attributes.pop("arg_attrs", []))
        else:
            function.parameters = [function.new_variable("%_", type) for type in signature.inputs]

    def _set_body(self, function: Function, blocks: list[Block], marks: list[dict[str, Item]]) -> None:
        function.blocks, function.parameters = blocks, blocks[0].arguments
        for parameter, attributes in zip(function.parameters, marks, strict=False):
            parameter.attributes = attributes

    def _generic_opening(self) -> dict[str, Item]:
        """Reads `() <{properties}> (`."""
        cursor, properties = self._cursor, {}
        cursor.expect("(")
        cursor.expect(")")
        if cursor.accept("<"):
            properties = self._attributes.optional_dictionary()
            cursor.expect(">")
        cursor.expect("(")
        return properties

    def _generic_closing(self) -> dict[str, Item]:
        """Reads `) {attributes} : () -> ()`."""
        self._cursor.expect(")")
        attributes = self._attributes.optional_dictionary()
        self._cursor.expect(":")
        self._attributes.type()
        return attributes
