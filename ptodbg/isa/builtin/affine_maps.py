"""Affine maps, such as `affine_map<(d0)[s0] -> (d0 * 4 + s0, 16)>`, read into functions."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import Fault

Expression: TypeAlias = Callable[[Sequence[int]], int]
"""Of the dimensions and then the symbols. It may raise ZeroDivisionError."""

_MAP = re.compile(r"affine_map\s*<\s*\((.*?)\)\s*(?:\[(.*?)\])?\s*->\s*\((.*)\)\s*>", re.DOTALL)
_MAX_TOKENS = 400
_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"+": operator.add, "-": operator.sub},
    {
        "*": operator.mul,
        "floordiv": operator.floordiv,
        "ceildiv": ceil_div,
        "mod": operator.mod,
    },
)


@dataclass(frozen=True)
class AffineMap:
    inputs: tuple[str, ...]
    results: tuple[str, ...]
    expressions: tuple[Expression, ...]

    def __call__(self, inputs: Sequence[int]) -> list[int]:
        return [expression(inputs) for expression in self.expressions]

    def projection(self) -> list[int | None]:
        """For each result, the input that it is, or None for the constant 0."""
        axes = [
            None if result == "0" else self.inputs.index(result)
            for result in self.results
            if result in (*self.inputs, "0")
        ]
        named = [axis for axis in axes if axis is not None]
        if len(axes) < len(self.results) or len(set(named)) < len(named):
            raise Fault(
                "unsupported",
                f"ptodbg needs each of ({', '.join(self.results)}) to be an axis of its own, or 0",
            )
        return axes


@lru_cache(maxsize=4096)
def read_map(text: str) -> AffineMap:
    parts = _MAP.fullmatch(text)
    if not parts:
        raise Fault("constraint", f"expected an affine map, but found `{text[:60]}`")
    inputs = tuple(re.findall(r"\w+", f"{parts[1]} {parts[2] or ''}"))
    results = tuple(result.strip() for result in parts[3].split(",")) if parts[3].strip() else ()
    return AffineMap(inputs, results, tuple(_Reader(result, inputs).read() for result in results))


class _Reader:
    def __init__(self, text: str, inputs: tuple[str, ...]) -> None:
        self._text, self._inputs = text, inputs
        self._tokens = ["", *reversed(re.findall(r"\w+|\S", text))]

    def read(self) -> Expression:
        if len(self._tokens) > _MAX_TOKENS:
            raise Fault("unsupported", f"ptodbg reads affine expressions of up to {_MAX_TOKENS} tokens")
        expression = self._binary(0)
        self._expect("")
        return expression

    def _binary(self, level: int) -> Expression:
        if level == len(_LEVELS):
            return self._operand()
        left = self._binary(level + 1)
        while self._tokens[-1] in _LEVELS[level]:
            left = _combined(_LEVELS[level][self._tokens.pop()], left, self._binary(level + 1))
        return left

    def _operand(self) -> Expression:
        token = self._tokens.pop()
        if token in self._inputs:
            return operator.itemgetter(self._inputs.index(token))
        if token.isdecimal():
            number = int(token)
            return lambda inputs: number
        if token == "-":
            return _combined(operator.sub, lambda inputs: 0, self._operand())
        if token != "(":
            raise self._unexpected(token)
        inner = self._binary(0)
        self._expect(")")
        return inner

    def _expect(self, token: str) -> None:
        if (found := self._tokens.pop()) != token:
            raise self._unexpected(found)

    def _unexpected(self, token: str) -> Fault:
        found = f"`{token}`" if token else "end"
        return Fault("constraint", f"unexpected {found} in the affine expression `{self._text}`")


def _combined(function: Callable[[int, int], int], left: Expression, right: Expression) -> Expression:
    return lambda inputs: function(left(inputs), right(inputs))
