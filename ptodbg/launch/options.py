"""The user's choices, as plain data."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal

from ptodbg.program.findings import UsageError

MAX_BLOCKS = 4096


@dataclass(frozen=True)
class LaunchOptions:
    """A key is a parameter's position or name."""

    args: Mapping[Any, Any] = field(default_factory=dict)
    shapes: Mapping[Any, tuple[int, ...]] = field(default_factory=dict)
    entry: str | None = None
    target: str | None = None
    blocks: int | None = None
    seed: int = 0
    sync: Literal["auto", "manual"] = "auto"
    defines: Mapping[str, str] = field(default_factory=dict)
    grid: tuple[int, ...] | None = None
    pass_name: str | None = None
    includes: tuple[str, ...] = ()
    """Folders to search for C++ headers."""
    headers: Mapping[str, str] | None = None
    """A trace's own copies of the headers, which then stand in for the file system."""
    history_mb: int = 512
    max_steps: int = 100_000_000
    bundle: str | os.PathLike[str] | None = None
    """Inputs under their parameters' names, in one file or folder. `args` override them."""

    def __post_init__(self) -> None:
        if self.grid is not None:
            if not 1 <= len(self.grid) <= 3 or min(self.grid) < 1:
                raise UsageError(f"a grid has one to three positive sizes, unlike {self.grid}")
            if self.blocks not in (None, 1, prod(self.grid)):
                raise UsageError(f"the grid has {prod(self.grid)} blocks, not {self.blocks}")
            object.__setattr__(self, "blocks", prod(self.grid))
        if self.blocks is not None and not 1 <= self.blocks <= MAX_BLOCKS:
            raise UsageError(f"the number of blocks must be from 1 to {MAX_BLOCKS}, not {self.blocks}")
        if min(self.history_mb, self.max_steps) < 1:
            raise UsageError("the history's size and the limit on steps must be positive")
        if self.seed < 0:
            raise UsageError(f"the seed must not be negative, as {self.seed} is")
        if self.sync not in ("auto", "manual"):
            raise UsageError(f"sync must be auto or manual, not {self.sync!r}")
