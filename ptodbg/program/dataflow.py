"""Which values each value is made from, judged from the text of a function."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ptodbg.program.ops import Block, Function, Op, Variable, walk
from ptodbg.program.traits import Trait

TraitsOf = Callable[[Op], frozenset[Trait]]


class Definition(NamedTuple):
    variable: Variable
    op: Op
    """What computes it, or hands it its value."""
    sources: Sequence[Variable]


class Dataflow:
    def __init__(self, function: Function, traits_of: TraitsOf) -> None:
        self._traits_of = traits_of
        self.definitions: defaultdict[Variable, list[Definition]] = defaultdict(list)
        """A block's argument has several, and so has a variable of C++."""
        for definition in self._within(function.blocks):
            self.definitions[definition.variable].append(definition)

    def behind(self, variables: Iterable[Variable]) -> set[Variable]:
        """Those, and all that they are made from."""
        found, pending = set(), list(variables)
        while pending:
            if (variable := pending.pop()) not in found:
                found.add(variable)
                pending += [source for each in self.definitions[variable] for source in each.sources]
        return found

    def ops_behind(self, variables: Iterable[Variable]) -> set[Op]:
        return {each.op for variable in self.behind(variables) for each in self.definitions[variable]}

    def _within(self, blocks: list[Block]) -> Iterator[Definition]:
        arguments = {block.label: block.arguments for block in blocks}
        for op in (op for block in blocks for op in block.ops):
            for label, passed in op.successors:
                yield from _handed(op, passed, arguments.get(label, ()))
            if regions := [region for region in op.regions if region]:
                yield from self._through(op, regions)
            else:
                yield from (Definition(result, op, op.operands) for result in op.results)

    def _through(self, op: Op, regions: list[list[Block]]) -> Iterator[Definition]:
        traits, first = self._traits_of(op), regions[0][0].arguments
        if Trait.COUNTS in traits and first:
            yield Definition(first[0], op, op.operands[:3])
            first = first[1:]
        yield from _handed(op, op.operands, first)
        for region, following in zip(regions, [*(r[0].arguments for r in regions[1:]), first], strict=True):
            yield from self._within(region)
            for last in region[-1].ops[-1:]:
                yield from _handed(last, last.operands, op.results)
                if Trait.LOOPS in traits:
                    yield from _handed(last, last.operands, following)


def _handed(op: Op, values: Sequence[Variable], names: Sequence[Variable]) -> Iterator[Definition]:
    """The values come last among an op's operands, after its bounds or its condition."""
    for value, name in zip(reversed(values), reversed(names), strict=False):
        yield Definition(name, op, [value])


class Loop(NamedTuple):
    ops: set[Op]
    conditions: list[Variable]
    """Of its ways out."""


def uncounted_loops(blocks: list[Block], traits_of: TraitsOf) -> Iterator[Loop]:
    """Those that are ops, and those that are made of branches."""
    position = {block.label: number for number, block in enumerate(blocks)}
    successors = [
        {position[label] for op in block.ops[-1:] for label, _ in op.successors if label in position}
        for block in blocks
    ]
    for head in {to for number, targets in enumerate(successors) for to in targets if to <= number}:
        body = _natural_loop(head, successors)
        leaving = [blocks[number].ops[-1] for number in body if successors[number] - body]
        conditions = [condition for op in leaving for condition in op.operands[:1]]
        yield Loop(set(walk([blocks[number] for number in body])), conditions)
    for op in (op for block in blocks for op in block.ops if op.regions):
        if Trait.LOOPS in traits_of(op) and Trait.COUNTS not in traits_of(op):
            inner = {each for region in op.regions for each in walk(region)}
            tests = [last for block in op.regions[0][-1:] for last in block.ops[-1:]]
            yield Loop(inner, [condition for test in tests for condition in test.operands[:1]])
        for region in op.regions:
            yield from uncounted_loops(region, traits_of)


def _natural_loop(head: int, successors: Sequence[set[int]]) -> set[int]:
    """The head, and the blocks after it that lead back to it."""
    body = {head}
    while more := {n for n in range(head, len(successors)) if n not in body and successors[n] & body}:
        body |= more
    return body
