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
from typing import TypeAlias

Homes: TypeAlias = dict[str, list[str]]
_ISA = Path(__file__).parents[1]


def modules_of(package: str) -> list[str]:
    return [module for module, _ in _files(_ISA / package, f"ptodbg.isa.{package}")]


def homes_in(package: str, learn: Callable[[str], Homes]) -> Homes:
    stats = [(module, file.stat()) for module, file in _files(_ISA / package, f"ptodbg.isa.{package}")]
    stamp = zlib.crc32(repr([(module, stat.st_size, stat.st_mtime_ns) for module, stat in stats]).encode())
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = Path(cache, "ptodbg", f"{package}-{zlib.crc32(bytes(_ISA)):08x}.json")
    # Another process may be halfway through writing it, and then it does not parse.
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(path.read_bytes())[str(stamp)])
    homes = learn(package)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({stamp: homes}))
    return homes


def _files(folder: str | Path, package: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name, suffix = os.path.splitext(entry.name)
        if not name.isidentifier() or name.startswith("__"):
            continue
        if entry.is_dir():
            yield from _files(entry.path, f"{package}.{name}")
        elif suffix == ".py":
            yield f"{package}.{name}", entry
