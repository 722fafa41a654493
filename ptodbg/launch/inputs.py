"""What the user gave for the parameters, found by each one's name or position."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ptodbg.launch import supplied
from ptodbg.launch.bundles import read_bundle
from ptodbg.launch.options import LaunchOptions, read_shape
from ptodbg.launch.parts import Parts, flattened
from ptodbg.launch.supplied import Supplied
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import UsageError, did_you_mean
from ptodbg.program.ops import Function

T = TypeVar("T")


def canonical_key(key: Any) -> str:
    """`3` is a position, and `%3` a name."""
    return str(key) if str(key).isdecimal() or str(key).startswith("%") else f"%{key}"


class Inputs:
    def __init__(self, options: LaunchOptions | None = None) -> None:
        options = options or LaunchOptions()
        # A field that is named by itself overrides the same in a file.
        args = sorted(options.args.items(), key=lambda each: len(str(each[0])))
        given = dict(part for key, value in args for part in flattened(str(key), value))
        self.used = {canonical_key(key): supplied.interpret(key, value) for key, value in given.items()}
        """All but what the bundle has for no parameter, or for none that has been asked about yet."""
        self._shapes = {canonical_key(key): read_shape(shape) for key, shape in options.shapes.items()}
        self._bundle = options.bundle
        bundled = read_bundle(Path(options.bundle)) if options.bundle else {}
        self._bundled = {canonical_key(key): value for key, value in bundled.items()}
        self.files: list[object] = [*options.args.values(), *given.values(), *bundled.values()]
        """Among them, every file that an input comes from."""

    def value(self, name: str, position: int) -> Supplied | Parts | None:
        if _look_up(self.used, name, position) is None:
            self._take_from_bundle(name, position)
        given, element = _look_up(self.used, name, position), self.declared(name, position)[1]
        if parts := _parts_of(self.used, name, position):
            return Parts(given, parts)
        return supplied.declared_as(name, given, element) if element and given is not None else given

    def _take_from_bundle(self, name: str, position: int) -> None:
        found = _parts_of(self._bundled, name, position)
        if (whole := _look_up(self._bundled, name, position)) is not None:
            found = dict(flattened("", whole)) | found
        for path in found.keys() - _parts_of(self.used, name, position).keys():
            self.used[canonical_key(f"{position}{path}")] = supplied.interpret(name + path, found[path])

    def has_parts(self, name: str, position: int) -> bool:
        return isinstance(self.value(name, position), Parts)

    def declared(self, name: str, position: int) -> tuple[tuple[int, ...] | None, Element | None]:
        """The shape and element type that `--shape` gives."""
        return _look_up(self._shapes, name, position) or (None, None)

    def declared_item(
        self, name: str, position: int, number: int
    ) -> tuple[tuple[int, ...] | None, Element | None]:
        """Of one tensor of a list."""
        return _parts_of(self._shapes, name, position).get(f"[{number}]") or (None, None)

    def hint(self, name: str, position: int) -> tuple[tuple[int, ...] | None, Element | None]:
        """For a reader, where the text leaves a parameter's type out."""
        shape, element = self.declared(name, position)
        given = self.value(name, position)
        if isinstance(given, Parts):
            given = given.stacked(name) if name.startswith("%") else None
        its_shape, its_element = supplied.describe(given)
        return shape or its_shape, element or its_element

    def element(self, name: str, position: int) -> Element | None:
        """Of an array or by `--shape`, for a pointer that has no element type of its own."""
        given = self.value(name, position)
        if isinstance(given, np.ndarray):
            return supplied.element_of(given)
        return None if isinstance(given, Parts) else self.declared(name, position)[1]

    def require_parameters(self, entry: list[Function]) -> None:
        """Raises unless each input is for one of the entry's parameters."""
        names = list(dict.fromkeys(parameter.name for function in entry for parameter in function.parameters))
        positions = range(max(len(function.parameters) for function in entry))
        known = {*(f"%{name.removeprefix('%')}" for name in names), *map(str, positions)}
        places = [(each.name, at) for function in entry for at, each in enumerate(function.parameters)]
        for key in (*self.used, *self._shapes):
            if key not in known and not any(_parts_of({key: None}, *each) for each in places):
                hint = did_you_mean(key, names) or f"It takes {', '.join(names) or 'nothing'}."
                raise UsageError(f"the program has no input {key}. {hint}")
        if (
            self._bundle
            and known.isdisjoint(re.sub(r"[.\[].*", "", key) for key in self._bundled)
            and known.isdisjoint(self._bundled)
        ):
            listed = ", ".join(name.removeprefix("%") for name in names)
            raise UsageError(
                f"nothing in {self._bundle} is named after a parameter ({listed}) or its position"
            )


def _look_up(table: Mapping[str, T], name: str, position: int) -> T | None:
    name = f"%{name.removeprefix('%')}"
    if name in table and str(position) in table:
        raise UsageError(f"{name} is given twice: by its name, and by its position {position}")
    return table.get(name, table.get(str(position)))


def _parts_of(table: Mapping[str, T], name: str, position: int) -> dict[str, T]:
    """By path. A dot in one of MLIR's names is a part of the name."""
    marks = "[" if name.startswith("%") else ".["
    pattern = re.compile(rf"%(?:{re.escape(name.removeprefix('%'))}|{position})([{re.escape(marks)}].*)")
    parts: dict[str, T] = {}
    for found in filter(None, map(pattern.fullmatch, table)):
        if found[1] in parts:
            raise UsageError(f"{name}{found[1]} is given twice: by its name, and by its position {position}")
        parts[found[1]] = table[found[0]]
    return parts
