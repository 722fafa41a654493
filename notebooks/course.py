"""What the notebooks share: checking an answer, and putting a debugger at a known place."""

from collections.abc import Iterator
from contextlib import contextmanager

import ptodbg


def check(is_right: object, otherwise: str) -> None:
    print("Right." if is_right else f"Not yet. {otherwise}")


@contextmanager
def answering() -> Iterator[None]:
    """An answer that makes the program unreadable is explained like any other."""
    try:
        yield
    except ptodbg.Error as error:
        check(False, str(error))


def go_before(dbg: ptodbg.Debugger, op: int | str, when: str | None = None) -> None:
    """From the start, wherever the reader has left its widget and whatever breakpoints were set there."""
    dbg.restart()
    dbg.delete()
    dbg.break_at(op, when)
    dbg.run()
    dbg.delete()


def go_after(dbg: ptodbg.Debugger, op: int | str, when: str | None = None) -> None:
    go_before(dbg, op, when)
    dbg.next()
