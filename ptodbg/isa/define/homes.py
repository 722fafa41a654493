"""Which modules hold the records of each name, so that a program imports only those of its own ops.

It is learnt by importing a whole package once, and kept in the user's cache for as long as its files stay as
they are. Where nothing can be kept, the package is imported each time.
"""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

Homes: TypeAlias = dict[str, list[str]]
_ISA = Path(__file__).parents[1]


def modules_of(package: str) -> list[str]:
    stems = [name.removesuffix(".py") for name, _ in _files(_ISA / package) if name.endswith(".py")]
    return [f"ptodbg.isa.{package}.{stem}" for stem in stems]


def homes_in(package: str, learn: Callable[[str], Homes]) -> Homes:
    return remembered(package, _ISA / package, lambda: learn(package))


def remembered(name: str, folder: Path, learn: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `learn` makes of the sources in a folder. It must be what JSON can hold."""
    stats = [(file, entry.stat()) for file, entry in _files(folder)]
    stamp = zlib.crc32(repr([(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats]).encode())
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = Path(cache, "ptodbg", f"{name}-{zlib.crc32(bytes(_ISA)):08x}.json")
    # Another process may be halfway through writing it, and then it does not parse.
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(path.read_bytes())[str(stamp)])
    learnt = learn()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({stamp: learnt}))
    return learnt


def _files(folder: str | Path, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each with its path from the folder, joined by dots."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name, suffix = os.path.splitext(entry.name)
        if not name.isidentifier() or name.startswith("__"):
            continue
        if entry.is_dir():
            yield from _files(entry.path, f"{prefix}{name}.")
        elif suffix in (".py", ".h"):
            yield prefix + entry.name, entry
