"""What the user gave for the parameters, found by each one's name or position."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ptodbg.launch import supplied
from ptodbg.launch.bundles import read_bundle
from ptodbg.launch.options import LaunchOptions, read_shape
from ptodbg.launch.supplied import Supplied
from ptodbg.numerics.elements import BY_DTYPE, Element
from ptodbg.program.findings import UsageError, did_you_mean
from ptodbg.program.ops import Function

T = TypeVar("T")


def canonical_key(key: Any) -> str:
    """`3` is a position, and `%3` a name."""
    return str(key) if str(key).isdecimal() or str(key).startswith("%") else f"%{key}"


class Inputs:
    def __init__(self, options: LaunchOptions | None = None) -> None:
        options = options or LaunchOptions()
        self.used = {canonical_key(k): supplied.interpret(str(k), value) for k, value in options.args.items()}
        """All but what the bundle has for no parameter, or for none that has been asked about yet."""
        self._shapes = {canonical_key(key): read_shape(shape) for key, shape in options.shapes.items()}
        self._bundle = options.bundle
        bundled = read_bundle(Path(options.bundle)) if options.bundle else {}
        self._bundled = {canonical_key(key): value for key, value in bundled.items()}
        self.files: list[object] = [*options.args.values(), *bundled.values()]
        """Among them, every file that an input comes from."""

    def value(self, name: str, position: int) -> Supplied | None:
        given = _look_up(self.used, name, position)
        if given is None and (bundled := _look_up(self._bundled, name, position)) is not None:
            given = self.used[str(position)] = supplied.interpret(name, bundled)
        element = self.declared(name, position)[1]
        return supplied.declared_as(name, given, element) if element and given is not None else given

    def declared(self, name: str, position: int) -> tuple[tuple[int, ...] | None, Element | None]:
        """The shape and element type that `--shape` gives."""
        return _look_up(self._shapes, name, position) or (None, None)

    def hint(self, name: str, position: int) -> tuple[tuple[int, ...] | None, Element | None]:
        """For a reader, where the text leaves a parameter's type out."""
        shape, element = self.declared(name, position)
        its_shape, its_element = supplied.describe(self.value(name, position))
        return shape or its_shape, element or its_element

    def element(self, name: str, position: int) -> Element | None:
        """Of an array, for a pointer that has no element type of its own."""
        given = self.value(name, position)
        return BY_DTYPE.get(given.dtype) if isinstance(given, np.ndarray) else None

    def require_parameters(self, entry: list[Function]) -> None:
        """Raises unless each input is for one of the entry's parameters."""
        names = list(dict.fromkeys(parameter.name for function in entry for parameter in function.parameters))
        positions = range(max(len(function.parameters) for function in entry))
        known = {*(f"%{name.removeprefix('%')}" for name in names), *map(str, positions)}
        for key in (*self.used, *self._shapes):
            if key not in known:
                hint = did_you_mean(key, names) or f"It takes {', '.join(names) or 'nothing'}."
                raise UsageError(f"the program has no input {key}. {hint}")
        if self._bundle and known.isdisjoint(self._bundled):
            listed = ", ".join(name.removeprefix("%") for name in names)
            raise UsageError(
                f"nothing in {self._bundle} is named after a parameter ({listed}) or its position"
            )


def _look_up(table: Mapping[str, T], name: str, position: int) -> T | None:
    name = f"%{name.removeprefix('%')}"
    if name in table and str(position) in table:
        raise UsageError(f"{name} is given twice: by its name, and by its position {position}")
    return table.get(name, table.get(str(position)))
