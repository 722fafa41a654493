"""The reader of ops and regions.

One general reader serves every op, known or not. It is driven by tokens, not lines: an op goes on until
something starts that can only be the next one. Only the ops in `structured` have readers of their own.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from ptodbg.frontend.mlir import structured
from ptodbg.frontend.mlir.attributes import AttributeReader
from ptodbg.frontend.mlir.results import infer_results
from ptodbg.frontend.mlir.scope import Scope
from ptodbg.frontend.mlir.tokens import METADATA, is_word
from ptodbg.program.ops import Block, Clause, Item, Op, Variable, Word, variables_in
from ptodbg.program.types import FunctionType, Type

MAX_NESTING = 60
_SHORT_NAMES = {"return": "func.return", "call": "func.call", "yield": "scf.yield"}
_DOTTED_MNEMONICS = ("tmatmul.", "tgemv.", "tmov.", "tstore.", "tquant.", "tgather.")
_ARGUMENTS_BEFORE_REGION = ("linalg.map", "linalg.reduce")
_NEVER_STARTS_AN_OP = frozenset((",", ":", "(", "[", "{", "->", "ins", "outs"))
_CONNECTIVES = ("to", "into", "from", "at")


@dataclass
class _Typing:
    """The types met in one op's text."""

    annotations: list[tuple[Variable, Type]] = field(default_factory=list)
    trailing: list[Type] = field(default_factory=list)
    results: list[Type] | None = None


class OpReader:
    def __init__(self, attributes: AttributeReader, scope: Scope) -> None:
        self.cursor = attributes.cursor
        self.attributes = attributes
        self.scope = scope
        self._depth = 0

    def region(self, op: Op | None, arguments: list[tuple[str, Type]] | None = None) -> list[Block]:
        """Reads `{ ... }`. `arguments` are those that the op's own text declared for the first block."""
        cursor = self.cursor
        cursor.expect("{")
        if op and not op.regions:
            op.span = op.span._replace(end=cursor.span_of(cursor.index - 1).end)
        self._enter()
        blocks = [Block()]
        with self.scope.region(blocks):
            blocks[0].arguments = [self.scope.define(*each, cursor.index - 1) for each in arguments or []]
            while cursor.token != "}":
                if not cursor.token.startswith("^"):
                    blocks[-1].ops.append(self.op())
                    continue
                if blocks[-1].ops or blocks[-1].label:
                    blocks.append(Block())
                self._block_header(blocks[-1])
        self._depth -= 1
        blocks[-1].end = cursor.span_of(cursor.index)
        cursor.take()
        if op:
            op.regions.append(blocks)
        return blocks

    def typed_name(self) -> tuple[str, Type]:
        """Reads `%name: type`."""
        name = self.new_name()
        self.cursor.expect(":")
        return name, self.attributes.type()

    def new_name(self) -> str:
        if not self.cursor.token.startswith("%"):
            raise self.cursor.expected("a name such as %x")
        return self.cursor.take()

    def op(self) -> Op:
        cursor, start = self.cursor, self.cursor.index
        names = self._result_names()
        if not (is_word(cursor.token) or cursor.token.startswith('"')):
            raise cursor.expected("the name of an op" if names else "an op or `}`")
        written = cursor.take()
        op = Op(_SHORT_NAMES.get(written, written.strip('"')), cursor.span_from(start))
        if written.startswith('"'):
            op.form = "generic"
        elif "." not in op.name or op.name.startswith(_DOTTED_MNEMONICS):
            op.name, op.form = f"pto.{op.name}", "assembly"

        typing = _Typing()
        if op.form == "custom" and op.name in structured.READERS:
            typing.results = structured.READERS[op.name](self, op)
        else:
            self._operands(op, typing)
        if not op.regions:
            op.span = cursor.span_from(start)
        self.attributes.location(op.span)
        self._apply_types(op, typing, names, start)
        return op

    def _apply_types(self, op: Op, typing: _Typing, names: list[str], start: int) -> None:
        if op.form == "generic":
            typing.annotations = list(zip(variables_in(op.items), typing.trailing, strict=False))
        self.scope.annotate(op, typing.annotations, typing.trailing)
        types = infer_results(op, len(names), typing.trailing) if typing.results is None else typing.results
        if op.name == "llvm.getelementptr" and types[1:]:
            op.attributes["elem_type"] = types[-1]
        if op.name.startswith(("llvm.", "memref.copy")):  # These list types that are not their results'.
            types = types[: len(names)]
        if names and len(types) != len(names):
            message = f"{op.name} names {len(names)} results, but its types give {len(types)}"
            raise self.cursor.error(message, at=start)
        op.is_constant = op.name == "arith.constant"
        if op.is_constant and op.items:
            op.attributes["value"] = self.attributes.typed(
                op.items.pop(), types[0] if types else Type(), start
            )
        if not names and op.form != "assembly":
            # Results that the text does not name.
            op.results = [self.scope.function.new_variable("%_", type, op) for type in types]
        else:
            op.results = [self.scope.define(n, t, start, op) for n, t in zip(names, types, strict=False)]

    def _result_names(self) -> list[str]:
        cursor = self.cursor
        names: list[str] = []
        if cursor.token.startswith("%"):
            for _ in cursor.elements("="):
                name = self.new_name()
                if not cursor.accept(":"):
                    names.append(name)
                elif cursor.token.isdecimal() and len(cursor.token) < 5:
                    names += [f"{name}#{i}" for i in range(int(cursor.take()))]
                else:
                    raise cursor.expected("the number of results")
        return names

    def _block_header(self, block: Block) -> None:
        cursor = self.cursor
        block.label = cursor.take()
        if cursor.accept("("):
            for _ in cursor.elements(")"):
                block.arguments.append(self.scope.define(*self.typed_name(), cursor.index - 3))
                self.attributes.location()
        cursor.expect(":")

    def successor(self, op: Op) -> None:
        """Reads `^block`, or `^block(values : types)`."""
        if not self.cursor.token.startswith("^"):
            raise self.cursor.expected("a block such as ^bb1")
        typing = _Typing()
        self._item(op, [], typing, "a block")
        self.scope.annotate(op, typing.annotations, [])

    def at_next_op(self) -> bool:
        cursor, token = self.cursor, self.cursor.token
        if token in _NEVER_STARTS_AN_OP:
            return False
        if token.startswith("%"):
            ahead = 1
            while cursor.peek(ahead) in (",", ":") and _continues_results(cursor.peek(ahead + 1)):
                ahead += 2
            return cursor.peek(ahead) == "="
        if token.startswith('"'):
            return cursor.peek() == "(" and ("." in token or cursor.starts_line())
        if is_word(token):
            if token.startswith("loc(") or token in (*_SHORT_NAMES, "module"):
                return True
            if "." in token and "<" not in token:
                return cursor.peek() != "="
            is_assembly = token[0] in "tm" and token != "to" and cursor.peek().startswith("%")
            return is_assembly and cursor.starts_line()
        if token[:1] in ("#", "!"):
            return cursor.peek() == "=" and cursor.starts_line()
        if token[:1] == "^":  # After a comma it is a branch's next successor.
            return cursor.starts_line() and cursor.peek(-1) != ","
        return token in ("}", "") or token.startswith(METADATA)

    def _operands(self, op: Op, typing: _Typing) -> None:
        cursor, attributes = self.cursor, self.attributes
        while not self.at_next_op():
            if cursor.accept(":"):
                self._trailing_types(op, typing)
            elif cursor.accept("->"):
                typing.results = attributes.type_group() if cursor.token == "(" else attributes.types()
            elif cursor.token in ("to", "into") and attributes.at_type(1):
                cursor.take()
                typing.results = attributes.types()
                if ".insert" in op.name or op.name == "memref.copy":  # It is the destination's type too.
                    typing.trailing += typing.results
            elif cursor.token == "from" and typing.trailing and attributes.at_type(1):
                cursor.take()  # As in `vector.extract %v[0] : f32 from vector<4xf32>`.
                typing.results, typing.trailing = typing.trailing, attributes.types()
            elif cursor.token == "(" and op.name in _ARGUMENTS_BEFORE_REGION and op.form == "custom":
                cursor.take()
                self.region(op, [self.typed_name() for _ in cursor.elements(")")])
            elif cursor.token == "(" and cursor.peek() == "{":
                cursor.take()
                for _ in cursor.elements(")"):
                    self.region(op)
            elif cursor.token == "{" and self._at_region(op):
                self.region(op)
            else:
                self._item(op, op.items, typing, "an operand, `:` and types, or the next op")

    def _trailing_types(self, op: Op, typing: _Typing) -> None:
        self.cursor.accept("from")
        if self.cursor.token != "(":
            typing.trailing += self.attributes.types()
            if self.cursor.token == "," and self.cursor.peek() in op.items:  # A keyword, said again.
                self.cursor.take(), self.cursor.take()
            while self._at_clause_types(op):
                self.cursor.take(), self.cursor.take()
                is_grouped = self.cursor.token == "("
                typing.trailing += self.attributes.type_group() if is_grouped else self.attributes.types()
        elif op.form == "generic" and isinstance(signature := self.attributes.type(), FunctionType):
            typing.trailing, typing.results = list(signature.inputs), list(signature.results)
        else:
            typing.trailing = self.attributes.type_group()

    def _at_clause_types(self, op: Op) -> bool:
        """A clause's types may follow its name again, as in `: i64, loop i64, i64` or `shape(i64, i64)`."""
        is_named = self.cursor.token == "," and op.clause(self.cursor.peek()) is not None
        return is_named and self.attributes.at_type(3 if self.cursor.peek(2) == "(" else 2)

    def _at_region(self, op: Op) -> bool:
        first, second = self.cursor.peek(1), self.cursor.peek(2)
        if first == "}" or (second == "}" and "." in first) or first == "return":
            return op.name.startswith(("pto.section", "pto.vecscope", "scf.")) or first.endswith("return")
        return first[:1] in "%^" or second not in ("=", ",", "}")

    def _item(self, op: Op, into: list[Item], typing: _Typing, expected: str) -> None:
        cursor, token = self.cursor, self.cursor.token
        if token.startswith("%"):
            into.append(self.scope.use())
        elif token == "," or token in _CONNECTIVES or (token == "attributes" and cursor.peek() == "{"):
            cursor.take()
        elif token == "(":
            into += self._group(op, typing)
        elif token == "[":
            into.append(self._group(op, typing))
        elif token == "{":
            op.attributes |= self.attributes.optional_dictionary()
        elif token == "<" and cursor.peek() == "{":
            cursor.take()
            op.attributes |= self.attributes.optional_dictionary()
            cursor.expect(">")
        elif token == "<" and cursor.peek() == "<":
            op.clauses.append(Clause("launch", self._launch_dimensions()))
        elif token.startswith("^"):
            op.successors.append((cursor.take(), self._group(op, typing) if cursor.token == "(" else []))
        elif token.startswith("#") and cursor.peek() == "=":
            name, _ = cursor.take(), cursor.take()
            op.attributes[name[1:]] = self.attributes.literal()
        elif token in ("overflow", "fastmath") and cursor.peek() == "<":
            cursor.take()
            op.attributes[token] = self.attributes.literal()
        elif token == "@tile" and cursor.peek() == "(":
            cursor.take()
        elif self.attributes.at_type() and cursor.peek() != "=":
            into.append(self.attributes.type())
        elif is_word(token) and "<" not in token and self._at_clause():
            self._clause(op, typing)
        else:
            item = self.attributes.literal(expected)
            if not (item == "outs" and isinstance(item, Word)):  # `outs : f32` only leads to a result's type.
                into.append(item)

    def _at_clause(self) -> bool:
        following = self.cursor.peek()
        return following in ("(", "[", "=") or (
            following == ":" and self.cursor.peek(2) in ("[", "true", "false")
        )

    def _clause(self, op: Op, typing: _Typing) -> None:
        cursor = self.cursor
        clause = Clause(cursor.take(), [])
        op.clauses.append(clause)
        inner = len(op.clauses)
        cursor.accept("=") or cursor.accept(":")
        if cursor.token in ("(", "["):
            clause.items.extend(self._group(op, typing))
            if len(op.clauses) > inner:
                op.clauses[inner:] = [each._replace(within=clause.name) for each in op.clauses[inner:]]
        elif cursor.token in (",", ")", ":", ""):
            raise cursor.expected(f"a value for {clause.name}")
        else:
            self._item(op, clause.items, typing, f"a value for {clause.name}")

    def _group(self, op: Op, typing: _Typing) -> list[Item]:
        """The items in parentheses or square brackets, where types may follow one operand or several."""
        cursor = self.cursor
        closer = ")" if cursor.take() == "(" else "]"
        items: list[Item] = []
        typed, first_clause = 0, len(op.clauses)
        self._enter()
        while not cursor.accept(closer):
            if cursor.accept(":"):
                types = self.attributes.types()
                operands = [item for item in items[typed:] if not isinstance(item, str)]
                if len(op.clauses) == first_clause and len(operands) == len(types):
                    pairs = zip(operands, types, strict=True)
                    typing.annotations += [pair for pair in pairs if isinstance(pair[0], Variable)]
                typed = len(items)
            elif (
                cursor.token == "}"
                or cursor.token == "outs"
                or ("." in cursor.token and self.at_next_op())
                or (cursor.token.startswith("%") and cursor.peek() == "=")
            ):
                raise cursor.expected(f"`{closer}`")
            else:
                self._item(op, items, typing, f"an operand or `{closer}`")
        self._depth -= 1
        return items

    def _launch_dimensions(self) -> list[Item]:
        cursor = self.cursor
        for _ in "<<<":
            cursor.expect("<")
        sizes = [self.scope.use() if cursor.token[:1] == "%" else cursor.take() for _ in cursor.elements(">")]
        for _ in ">>":
            cursor.expect(">")
        return sizes

    def _enter(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.cursor.error(f"brackets are nested more than {MAX_NESTING} deep")


def _continues_results(token: str) -> bool:
    return token.startswith("%") or token.isdecimal()
