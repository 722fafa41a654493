"""The lines that an author wrote, in PyPTO or Triton, from which a compiler made the program."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

MAX_ORIGINAL_BYTES = 16 << 20


def _parts(path: str) -> tuple[str, ...]:
    """With either kind of slash, since the program may have been compiled anywhere."""
    return PureWindowsPath(path).parts


@dataclass(frozen=True)
class Origin:
    file: str
    line: int
    column: int
    _callers: tuple[Origin, ...] = field(default=(), repr=False)
    """The calls through which it was inlined, the innermost first."""
    _others: tuple[Origin, ...] = field(default=(), repr=False)
    """Lines of a library that it calls, and lines that were fused with it."""

    def __str__(self) -> str:
        return f"{PureWindowsPath(self.file).name}:{self.line}"


def places_of(origin: Origin | None) -> tuple[Origin, ...]:
    """Every line that has a part in the op."""
    return (origin, *origin._callers, *origin._others) if origin else ()


def is_named(file: str, name: str) -> bool:
    """Whether a user's `model.py` or `layers/model.py` stands for the file."""
    return _parts(file)[-len(_parts(name)) :] == _parts(name)


@dataclass(eq=False)
class Originals:
    """Finds the files that origins name."""

    follows_paths: bool = False
    """Only for a program that the user opened as a file: a trace must not choose what we read."""
    folders: list[Path] = field(default_factory=list)
    """Where the user says that they are now."""
    _lines: dict[Path, list[str]] = field(default_factory=dict)

    def lines(self, file: str) -> list[str]:
        """Empty if the file cannot be found, or is no text."""
        for path in self._candidates(file):
            try:
                if path not in self._lines and path.is_file() and path.stat().st_size <= MAX_ORIGINAL_BYTES:
                    text = path.read_text("utf-8-sig", "replace")
                    self._lines[path] = [] if "\0" in text else text.removesuffix("\n").split("\n")
            except OSError:
                continue
            if path in self._lines:
                return self._lines[path]
        return []

    def text(self, origin: Origin) -> str:
        return "".join(self.lines(origin.file)[origin.line - 1 : origin.line]).strip()

    def _candidates(self, file: str) -> list[Path]:
        """In each folder, the longest end of the path first."""
        if not file.endswith(".py"):
            return []
        parts = _parts(file)[bool(PureWindowsPath(file).anchor) :]
        ends = [parts[start:] for start in range(len(parts)) if ".." not in parts[start:]]
        moved = [folder.joinpath(*end) for folder in self.folders for end in ends]
        return [*moved, Path(file)] if self.follows_paths else moved
