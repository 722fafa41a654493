"""Loading makes many objects and no garbage, so looking for cycles would waste a third of its time."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_collector(*, for_good: bool = False) -> Iterator[None]:
    """`for_good` says that all that exists by the end lives as long as the process."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
        if for_good:
            gc.freeze()
    finally:
        if was_enabled:
            gc.enable()
