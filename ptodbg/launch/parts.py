"""An input that is given in parts: the fields of a struct, or the tensors of a list."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ptodbg.launch.supplied import SUFFIXES, Literal, Supplied
from ptodbg.program.files import MAX_SETTINGS_BYTES, parse_json, read_text
from ptodbg.program.findings import UsageError
from ptodbg.program.immutable import immutable

_MAX_DEPTH = 32


@immutable
class Parts:
    whole: Supplied | None
    """What they are laid over."""
    by_path: dict[str, Supplied]
    """As in `.dims[1]`."""

    def items(self, name: str) -> list[Supplied]:
        """Of a list."""
        paths = [f"[{number}]" for number in range(len(self.by_path))]
        if strange := [path for path in self.by_path if not re.fullmatch(r"\[\d+\]", path)]:
            raise UsageError(
                f"the program does not read {name} as a struct, so there is no {name}{strange[0]}"
            )
        if self.whole is not None or set(paths) != set(self.by_path):
            raise UsageError(
                f"give {name} either whole, or as {name}[0], {name}[1] and so on with none left out"
            )
        return [self.by_path[path] for path in paths]

    def stacked(self, name: str) -> Literal:
        """For a parameter that is one array."""
        rows = self.items(name)
        if not all(isinstance(row, np.ndarray) for row in rows) or len({np.shape(row) for row in rows}) > 1:  # type: ignore[arg-type]
            raise UsageError(f"{name} is one array, so its parts must be arrays of one shape")
        return Literal(np.array(rows))


def flattened(key: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A mapping, JSON or a list of arrays as an input for each of its parts. Anything else as it is."""
    if depth > _MAX_DEPTH:
        raise UsageError(f"{key[:60]}… is nested too deeply")
    value = value if depth else _parsed(key, value)
    if isinstance(value, Mapping):
        for name, each in value.items():
            yield from flattened(f"{key}.{name}", each, depth + 1)
    elif isinstance(value, list | tuple) and any(map(_is_part, value)):
        for number, each in enumerate(value):
            yield from flattened(f"{key}[{number}]", each, depth + 1)
    else:
        yield key, value


def _is_part(value: Any) -> bool:
    is_file = isinstance(value, os.PathLike) or (isinstance(value, str) and value.lower().endswith(SUFFIXES))
    return is_file or isinstance(value, Mapping) or bool(getattr(value, "ndim", 0))


def _parsed(key: str, value: Any) -> Any:
    if not isinstance(value, str | os.PathLike):
        return value
    text, where = os.fspath(value).strip(), key
    if text.lower().endswith(".json"):
        text, where = read_text(text, MAX_SETTINGS_BYTES), text
    elif re.fullmatch(r"\[.*\.(npy|bin|pt)['\"]?[\s,]*\]", text, re.IGNORECASE):
        return [each.strip().strip("'\"") for each in text[1:-1].rstrip(", ").split(",")]
    elif not re.match(r"[\s\[]*\{", text):
        return value
    parsed = parse_json(text, where)
    if isinstance(parsed, str):
        raise UsageError(f"{where} holds a string, and no fields or numbers")
    return parsed
