"""Ops with no function around them: free names are inputs, and types may be elided."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, repeat
from typing import TypeAlias

from ptodbg.frontend.mlir.scope import Scope
from ptodbg.frontend.mlir.tokens import Cursor
from ptodbg.frontend.mlir.types import DEFAULT_TILE, DEFAULT_VIEW, Elided
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.ops import DEFAULT_INPUT, GUESSED_TYPE, Function, Item, Op, Variable, variables_in
from ptodbg.program.types import OpaqueType, PointerType, RegisterType, ScalarType, TileType, Type, ViewType

Hints: TypeAlias = Callable[[str, int], tuple[tuple[int, ...] | None, Element | None]]
"""The shape and element type of the input for a name and position, as far as the user gave them."""

_UNTYPED = OpaqueType("untyped")
_ON_INTEGERS = re.compile(r"pto\.t(not|(and|or|xor|shl|shr)s?)")
_PLACEHOLDER = re.compile(r"[x<][TI][>,]")
"""As in the manual's `!pto.vreg<NxT>`."""
_SIZED = ("memref.alloc", "memref.alloca", "tensor.empty", "vector.create_mask")
_INDEX: Type = ScalarType(elements.index)
_COUNT: Type = ScalarType(elements.i64)


class SnippetScope(Scope):
    def __init__(self, function: Function, cursor: Cursor, hints: Hints) -> None:
        super().__init__(function, cursor)
        self._hints = hints
        self._model = DEFAULT_TILE  # What an elided tile looks like when no input says otherwise.

    def define(self, name: str, type: Type, at: int, op: Op | None = None) -> Variable:
        type = self._like_model(type.default) if isinstance(type, Elided) else type
        earlier = self._visible.get(name)
        if earlier and isinstance(type, TileType) and earlier.type in (type, _UNTYPED):
            # The same tile again, so an address that `tassign` gave it still holds.
            earlier.type = type
            return earlier
        return self._bind(name, type, op)

    def annotate(self, op: Op, annotations: list[tuple[Variable, Type]], unmatched: list[Type]) -> None:
        if op.name == "pto.tassign":  # The manual calls the address a `dtype`.
            annotations = [pair for pair in annotations if pair[1] != Elided(ScalarType(elements.f32))]
        paired = [variable for variable, _ in annotations]
        annotations = annotations + self._guess(op, [v for v in op.operands if v not in paired], unmatched)
        for variable, type in annotations:
            self._adopt_model(variable, type)
        if self._model is DEFAULT_TILE and _ON_INTEGERS.fullmatch(op.name):
            self._model = replace(DEFAULT_TILE, element=elements.i32)
        for variable, type in annotations:
            if variable.type is _UNTYPED:
                variable.type = self._fill_in(variable, type.default) if isinstance(type, Elided) else type
                if isinstance(type, RegisterType | PointerType) and _PLACEHOLDER.search(op.span.text):
                    variable.attributes[GUESSED_TYPE] = True
            elif type != variable.type and not isinstance(type, Elided):
                if variable not in self.function.parameters:
                    super().annotate(op, [(variable, type)], [])
                fresh = self._undefined(variable.name)
                fresh.type = type
                for items in (op.items, *(clause.items for clause in op.clauses)):
                    _substitute(items, variable, fresh)

    def close(self) -> None:
        """Settles the names that no op gave a type."""
        for variable in self.function.parameters:
            if variable.type is _UNTYPED:
                variable.type = self._fill_in(variable, DEFAULT_TILE)

    def _undefined(self, name: str) -> Variable:
        variable = self._bind(name, _UNTYPED, None)
        if constant := re.fullmatch(r"%c(\d{1,9})(_i\d+)?", name):  # As MLIR names its constants.
            variable.attributes[DEFAULT_INPUT] = int(constant[1])
        self.function.parameters.append(variable)
        return variable

    def _guess(self, op: Op, operands: list[Variable], types: list[Type]) -> list[tuple[Variable, Type]]:
        """The manual gives one type for several tiles, or none: those given belong to the last operands."""
        if op.name == "pto.tassign":
            addresses = [variable for variable in operands if variable is not op.operands[0]]
            return [(v, ScalarType(elements.i64)) for v in addresses if v.type is _UNTYPED]
        indices = set(variables_in([item for item in op.items if isinstance(item, list)]))
        if op.form == "custom" and op.name.startswith(("memref.", "tensor.", "vector.")) and types:
            return _around_shaped(op, types)
        if not op.name.startswith(("pto.t", "pto.subview")):
            if any(isinstance(type, PointerType | RegisterType) for type in types):
                return _in_order(operands, types, indices)
            indices = set() if types else set(operands)
        rest = [variable for variable in operands if variable not in indices]
        is_bare = not types
        types = types[: len(rest)] or [Elided(DEFAULT_TILE)]
        guesses = dict(zip(rest, [types[0]] * (len(rest) - len(types)) + types, strict=False))
        for variable in rest:
            if "scalar" in variable.name and not isinstance(guesses[variable], ScalarType):
                guesses[variable] = Elided(ScalarType(elements.f32))
        if op.name.startswith("pto.tstore") and indices and rest and is_bare:
            guesses[rest[-1]] = Elided(DEFAULT_VIEW)  # As in `tstore %t, %view[%r, %c]`.
        guesses |= dict.fromkeys(indices, _INDEX)
        return [(variable, type) for variable, type in guesses.items() if variable.type is _UNTYPED]

    def _hint(self, variable: Variable) -> tuple[tuple[int, ...] | None, Element | None]:
        return self._hints(variable.name, self.function.parameters.index(variable))

    def _adopt_model(self, variable: Variable, type: Type) -> None:
        if self._model is not DEFAULT_TILE:
            return
        if isinstance(variable.type, TileType) and not variable.type.elided:
            self._model = replace(variable.type, elided=True)
        elif variable.type is _UNTYPED:
            shape, element = self._hint(variable)
            if shape or (element and type == Elided(DEFAULT_TILE)):
                self._model = self._tile_for(variable)

    def _tile_for(self, variable: Variable) -> TileType:
        shape, element = self._hint(variable)
        rows, cols = (1, *shape)[-2:] if shape else self._model.valid
        return self._model.resized(rows, cols, element)

    def _fill_in(self, variable: Variable, default: Type) -> Type:
        variable.attributes[GUESSED_TYPE] = True
        if isinstance(default, ScalarType) and variable.name.startswith("%idx"):
            return ScalarType(elements.index)  # The manual writes `dtype` for these too.
        tile = self._tile_for(variable)
        return tile if isinstance(default, TileType) else self._like_model(default, tile)

    def _like_model(self, default: Type, model: TileType | None = None) -> Type:
        model = model or self._model
        if isinstance(default, ViewType):
            return replace(default, element=model.element, sizes=model.valid)
        return model if isinstance(default, TileType) else ScalarType(self._model.element)


def _in_order(
    operands: list[Variable], types: list[Type], offsets: set[Variable]
) -> list[tuple[Variable, Type]]:
    """A micro-instruction's types may leave out those of its offsets, and its last few counts."""
    typed = operands if len(types) >= len(operands) else [v for v in operands if v not in offsets]
    guesses = dict.fromkeys(offsets, _INDEX) | dict(zip(typed, chain(types, repeat(_COUNT)), strict=False))
    for offset in offsets:
        offset.attributes.setdefault(DEFAULT_INPUT, 0)  # The one offset that is aligned for every access.
    return [(variable, type) for variable, type in guesses.items() if variable.type is _UNTYPED]


def _around_shaped(op: Op, types: list[Type]) -> list[tuple[Variable, Type]]:
    """These ops give the types of their memrefs and tensors, but not of indices or of single elements."""
    values = [] if op.name in _SIZED else [item for item in op.items if isinstance(item, Variable)]
    element = ScalarType(getattr(types[0], "element", elements.f32))
    given = {"vector.transfer_read": [types[0], element]}.get(op.name, types)
    if op.name in ("memref.store", "tensor.insert", "tensor.splat"):
        given = [element, *types]
    elif op.name.endswith(".dim"):
        given = [*types, _INDEX]
    guesses = dict.fromkeys(op.operands, _INDEX) | dict(
        zip(values, chain(given, repeat(given[-1])), strict=False)
    )
    return [(variable, type) for variable, type in guesses.items() if variable.type is _UNTYPED]


def _substitute(items: list[Item], old: Variable, new: Variable) -> None:
    for position, item in enumerate(items):
        if item is old:
            items[position] = new
        elif isinstance(item, list):
            _substitute(item, old, new)
