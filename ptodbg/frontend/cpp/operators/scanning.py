"""Reading what the build reads before any compiler runs: the arguments of macros, and plain constants."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ptodbg.frontend.cpp.outline import DIRECTIVE, outline_of
from ptodbg.program.source import Source

_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//.*|/\*[\s\S]*?\*/')
_CAST = re.compile(r"\bstatic_cast<\w+>|\((?:u?int\d*_t|int|size_t)\)")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_IN_PYTHON = {"&&": " and ", "||": " or ", "!": "~", "?": " if ", ":": " else ", "~": "$"}
"""Each binds as tightly as the one that it stands for. `$` is refused."""
_MAX_DEPTH = 16
_CHIP = "(?:__CCE_AICORE__|__NPU_ARCH__)"


class Use(NamedTuple):
    """Of a macro."""

    name: str
    arguments: list[str]


def listed(text: str, brackets: str = "<({>)}") -> list[str]:
    """Split at the commas that are in no brackets."""
    parts, depth, half, parentheses = [""], 0, len(brackets) // 2, 0
    for character in text:
        parentheses += (character == "(") - (character == ")")
        if not (parentheses and character in "<>"):  # There it may be a comparison.
            depth += (character in brackets[:half]) - (character in brackets[half:])
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [" ".join(part.split()) for part in parts if part.strip()]


@lru_cache(maxsize=256)
def without_comments(text: str) -> str:
    return _COMMENT.sub(r"\1", text)


def for_this_chip(text: str, macros: Mapping[str, str]) -> str:
    """Without the branches that a plain test of the chip's number rules out."""
    parts = parts_by_condition(text, lambda condition: _holds(condition, macros))
    return "".join(part for part, is_live in parts if is_live)


def parts_by_condition(text: str, holds: Callable[[str], bool | None]) -> Iterator[tuple[str, bool]]:
    """All of the text, and whether each part may be compiled. `holds` gives None where it cannot tell."""
    branches: list[list[bool | None]] = []  # Of each open `#if`, whether each condition so far holds.
    for part in re.split(f"({DIRECTIVE})", text, flags=re.MULTILINE):
        directive = re.match(r"\s*#\s*(if(?:n?def)?|elif|else|endif)\b(.*)", part, re.DOTALL)
        may_hold = all(last is not False and True not in earlier for *earlier, last in branches)
        yield part, may_hold and not directive
        if not directive:
            continue
        truth = holds(without_comments(directive[2])) if directive[1] in ("if", "elif") else None
        if directive[1].startswith("if"):
            branches.append([truth])
        elif directive[1] == "endif":
            del branches[-1:]
        elif branches:
            branches[-1].append(truth)


def _holds(condition: str, macros: Mapping[str, str]) -> bool | None:
    """None unless it only compares the chip's number with others."""
    text = re.sub(rf"defined\s*\(\s*{_CHIP}\s*\)\s*&&|[()\s\\]", "", condition)
    tests = [re.fullmatch(rf"({_CHIP})([=!]=)(\d+)", each) for each in text.split("||")]
    truths = [(macros.get(test[1]) == test[3]) == (test[2] == "==") for test in tests if test]
    return any(truths) if len(truths) == len(tests) else None


def uses_in(text: str, name: str) -> Iterator[Use]:
    """`name` is a pattern."""
    for found in re.finditer(rf"({name})\s*\(", text):
        if re.search(r"(\w|#define )\Z", text[max(found.start() - 8, 0) : found.start()]):
            continue
        depth = 1
        for bracket in re.compile("[()]").finditer(text, found.end()):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                inner = re.sub(DIRECTIVE, "", text[found.end() : bracket.start()], flags=re.MULTILINE)
                yield Use(found[1], listed(inner, "({)}"))
                break


def uses_of(name: str, sources: Sequence[Source]) -> Iterator[Use]:
    for source in sources:
        if re.search(name, source.text):
            yield from uses_in(without_comments(source.text), name)


class Constants:
    """The names that are given one value, once, and never changed. Those of `local` code come first."""

    def __init__(
        self, sources: Sequence[Source], local: str = "", macros: Mapping[str, str] | None = None
    ) -> None:
        self._sources, self._local, self._macros = sources, local, macros or {}

    def truth(self, text: str) -> bool | None:
        return None if (value := self.integer(text)) is None else bool(value)

    def integer(self, text: str, depth: int = 0) -> int | None:
        text = re.sub(r"(?:\w*::)+|(?<=\d)'", "", _CAST.sub("", text))
        text = re.sub(r"\b(\d+|0[xX][\da-fA-F]+?)[uUlL]+\b", r"\1", text)
        text = re.sub(r"&&|\|\||!(?!=)|[?:~]", lambda mark: _IN_PYTHON[mark[0]], text)
        try:
            return self._evaluate(ast.parse(" ".join(text.split()), mode="eval").body, depth)
        except (SyntaxError, ValueError, ZeroDivisionError, RecursionError):
            return None

    def _evaluate(self, node: ast.expr, depth: int) -> int:
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Name("true" | "false" as truth):
                return int(truth == "true")
            case ast.Name(name) if depth < _MAX_DEPTH and (text := self.definition(name)):
                if (value := self.integer(text, depth + 1)) is not None:
                    return value
            case ast.IfExp(chosen, condition, otherwise):  # `a ? b : c` was spelt `a if b else c`.
                return self._evaluate(chosen if self._evaluate(condition, depth) else otherwise, depth)
            case ast.BoolOp(op, operands):
                return int(
                    (all if isinstance(op, ast.And) else any)(
                        self._evaluate(each, depth) for each in operands
                    )
                )
            case ast.UnaryOp(ast.Invert(), operand):
                return int(not self._evaluate(operand, depth))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                a, b = self._evaluate(left, depth), self._evaluate(right, depth)
                if (value := _OPERATORS[type(op)](a, b)) >= 0:  # Below, C++ and Python part ways.
                    return int(value)
        raise ValueError

    def local_definition(self, name: str) -> str | None:
        """Of a variable or an alias."""
        found = re.findall(rf"[\w>] +{name}\s*=(?!=)([^;,]*);", self._local)
        changes = re.findall(rf"\b{name}\s*(?:[-+*/%|&^]?=(?!=)|\+\+|--)|(?:&|\+\+|--){name}\b", self._local)
        return found[0].strip() if len(found) == len(changes) == 1 else None

    def definition(self, name: str) -> str | None:
        if re.search(rf"[\w>][ &*]+{name}\s*[=;,)({{]", self._local):
            return self.local_definition(name)
        if name in self._macros:
            return self._macros[name]
        found: set[str] = set()
        for source in (each for each in self._sources if name in each.text):
            found.update(re.findall(rf"^\s*#\s*define +{name} +(.*)", without_comments(source.text), re.M))
            found.update(
                re.findall(rf"\bconst(?:expr)?\b[\w: ]* {name}\s*=([^;]*);", outline_of(source).code)
            )
        texts = {each.strip() for each in found}
        return texts.pop() if len(texts) == 1 else None
