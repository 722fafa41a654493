"""The user's choices, as plain data."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal, TypeAlias

from ptodbg.machine.targets import MAX_THREADS
from ptodbg.numerics.elements import BY_NAME, Element
from ptodbg.program.findings import UsageError

Shape: TypeAlias = int | str | Sequence[int | str]

MAX_BLOCKS = 4096
_SHAPE = re.compile(r"((?:\d{1,12}(?:[x×,]|$))*)([A-Za-z]\w*)?")


def shape_text(given: Shape) -> str:
    return str(given) if isinstance(given, str | int) else "x".join(map(str, given))


def read_shape(given: Shape) -> tuple[tuple[int, ...] | None, Element | None]:
    """`16x128xbf16` or `(16, 128, "bf16")`, with either the sizes or the type left out."""
    text = shape_text(given)
    parts = _SHAPE.fullmatch("".join(text.split()).strip("()[]"))
    if not parts or (parts[2] and parts[2] not in BY_NAME):
        raise UsageError(
            f"a shape is sizes such as 2x3 or 2,3, and may end in a type, as in 2x3xbf16; not {text!r}"
        )
    sizes = tuple(map(int, re.findall(r"\d+", parts[1])))
    return (sizes or None, BY_NAME[parts[2]]) if parts[2] else (sizes, None)


@dataclass(frozen=True)
class LaunchOptions:
    """A key is a parameter's position or name."""

    args: Mapping[Any, Any] = field(default_factory=dict)
    shapes: Mapping[Any, Shape] = field(default_factory=dict)
    entry: str | None = None
    target: str | None = None
    blocks: int | None = None
    seed: int = 0
    sync: Literal["auto", "manual"] = "auto"
    defines: Mapping[str, str] = field(default_factory=dict)
    grid: tuple[int, ...] | None = None
    threads: tuple[int, ...] | None = None
    """Of each block of a SIMT kernel."""
    dynamic_ub: int | None = None
    """The bytes that a SIMT kernel's launch asks for."""
    pass_name: str | None = None
    includes: tuple[str, ...] = ()
    """Folders to search for C++ headers."""
    headers: Mapping[str, str] | None = None
    """A trace's own copies of the headers, which then stand in for the file system."""
    history_mb: int = 512
    max_steps: int = 100_000_000
    bundle: str | os.PathLike[str] | None = None
    """Inputs under their parameters' names, in one file or folder. `args` override them."""
    shift: int = 0
    """Inputs are generated as for the position this much earlier, which another program has them at."""
    first_release: bool = False
    """It replays a trace of that release, so inputs are made as they were then."""
    follows_build: bool = True
    """A C++ kernel's task type, its launch and its casts of GM_ADDR count. Not so in an older trace."""

    def __post_init__(self) -> None:
        if self.grid is not None:
            if not 1 <= len(self.grid) <= 3 or min(self.grid) < 1:
                raise UsageError(f"a grid has one to three positive sizes, unlike {self.grid}")
            if self.blocks not in (None, 1, prod(self.grid)):
                raise UsageError(f"the grid has {prod(self.grid)} blocks, not {self.blocks}")
            object.__setattr__(self, "blocks", prod(self.grid))
        if self.blocks is not None and not 1 <= self.blocks <= MAX_BLOCKS:
            raise UsageError(f"the number of blocks must be from 1 to {MAX_BLOCKS}, not {self.blocks}")
        if self.threads is not None:
            if not 1 <= len(self.threads) <= 3 or min(self.threads) < 1:
                raise UsageError(f"a block's threads have one to three positive sizes, unlike {self.threads}")
            if prod(self.threads) > MAX_THREADS:
                raise UsageError(f"a block has at most {MAX_THREADS} threads, not {prod(self.threads)}")
        if self.dynamic_ub is not None and self.dynamic_ub < 0:
            raise UsageError(f"the size of dynamic UB must not be negative, as {self.dynamic_ub} is")
        if min(self.history_mb, self.max_steps) < 1:
            raise UsageError("the history's size and the limit on steps must be positive")
        if self.seed < 0:
            raise UsageError(f"the seed must not be negative, as {self.seed} is")
        if self.sync not in ("auto", "manual"):
            raise UsageError(f"sync must be auto or manual, not {self.sync!r}")
