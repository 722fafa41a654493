"""atvoss, opbase's library of expression templates, which is compiled from the user's own copy.

An operator written with it is a graph of type aliases, `using Sum = Bind<Vec::Add<T>, X, Y>;`, which the
library's schedulers run. Those lines are the author's program, so each becomes a statement. The library's own
statements are places to stop only where they move or compute data.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ptodbg.frontend.cpp.debuginfo import DebugInfo, Node
from ptodbg.frontend.cpp.outline import Piece, outline_of
from ptodbg.isa.define.records import records_of
from ptodbg.machine.targets import Pipe
from ptodbg.program.ops import Block, Op, walk
from ptodbg.program.source import Source, Span
from ptodbg.program.types import PointerType, RegisterType

OF_OPBASE = re.compile(r"'(atvoss/|op_kernel/(math_util|platform_util|load_store_utils)\.h)")
WHERE_IT_IS = (
    "It is part of opbase. Give your copy of that: -I opbase/pkg_inc/op_common -I opbase/include/op_common"
)
PATIENCE = 30
"""How many times longer clang may take. The library's lists of types are quadratic in a graph's nodes."""
_LONGEST_NAME = 48
_ALIAS = re.compile(
    r"using\s+(\w+)\s*=\s*(?:typename\s+)?(?:\w+::)*(?:(DAGSch)|Bind|[cC]ondition\w*(?=[^;]*\bBind\s*<))\s*<[^;]*;"
)
_MARK = "__alias_at_"


def is_atvoss(source: Source) -> bool:
    """By its name, which is all that a trace keeps of where a header came from."""
    return "/atvoss/" in f"/{source.name}"


def shortened(function: str) -> str:
    """A node's type spells out the whole graph before it."""
    return function if len(function) <= _LONGEST_NAME else re.sub(r"(?<=\w)<.*>", "<…>", function)


def _aliases(source: Source) -> Iterator[tuple[Piece, re.Match[str]]]:
    """Those that end their line, so that what is put after them moves nothing."""
    if "Bind" not in source.text or is_atvoss(source):
        return
    outline = outline_of(source)
    for alias in _ALIAS.finditer(outline.code):
        piece, rest = outline.piece_at(alias.start()), outline.code[alias.end() :].partition("\n")[0]
        if piece and piece.start == alias.start() and piece.scope.kind != "code" and not rest.strip():
            yield piece, alias


def marks_for(source: Source) -> dict[int, str]:
    """By the offset of each alias's semicolon, a function that leads the debug information to its type.

    For a node that is the type which is scheduled, once the library has left out the casts that do nothing.
    """
    return {
        alias.end() - 1: f"[[gnu::used]] static void {_MARK}{piece.start}"
        f"({alias[1] if alias[2] else f'typename {alias[1]}::RealBindType'}*) {{}}"
        for piece, alias in _aliases(source)
    }


class Alias(NamedTuple):
    name: str
    span: Span
    owner: Node
    """The class or namespace that declares it."""
    is_graph: bool


class Graphs:
    """The author's aliases, by the type that each stands for."""

    def __init__(self, info: DebugInfo, source_of: Callable[[Node], Source | None]) -> None:
        self._aliases: dict[Node, list[Alias]] = {}
        for mark in (info[each.debug] for name, each in info.module.functions.items() if _MARK in name):
            if source := source_of(mark):
                alias = _ALIAS.match(outline_of(source).code, int(mark.name.removeprefix(_MARK)))
                assert alias
                found = Alias(alias[1], Span(source, *alias.span()), mark["scope"], bool(alias[2]))
                self._aliases.setdefault(mark["type"].listed("types")[1].bare.target, []).append(found)

    def _among_arguments(self, template: Node) -> list[Alias]:
        types = (type for _, type, _ in template.template_arguments) if self._aliases else ()
        return [alias for type in types for alias in self._aliases.get(type, ())]

    def owners(self, method: Node) -> set[Node]:
        """The classes that declare the graph which a scheduler's method runs."""
        return {alias.owner for alias in self._among_arguments(method["scope"]) if alias.is_graph}

    def node(self, function: Node, owners: Collection[Node]) -> Alias | None:
        """The one that a function of the library is instantiated for, unless several graphs may be meant."""
        nodes = [alias for alias in self._among_arguments(function) if not alias.is_graph]
        nodes = [alias for alias in nodes if alias.owner in owners] or nodes
        # A later alias of the same type is a cast that does nothing.
        nodes.sort(key=lambda alias: alias.span.start)
        firsts = {alias.owner: alias for alias in reversed(nodes)}
        return nodes[0] if len({alias.span for alias in firsts.values()}) == 1 else None


def pass_over_scheduling(blocks: list[Block]) -> None:
    """Leaves no place to stop in the library but before its work."""
    ops = [op for op in walk(blocks) if op.statement and op.statement.on_behalf_of]
    working = {op.statement for op in ops if _touches_data(op)}
    for op in ops:
        op.starts_statement &= op.statement in working


def _touches_data(op: Op) -> bool:
    has_data = any(isinstance(each.type, PointerType | RegisterType) for each in (*op.operands, *op.results))
    return has_data and any(record.pipe not in (Pipe.S, None) for record in records_of(op.name))
