"""Frozen dataclasses for the modules that every run imports.

Before Python 3.13 each method of a dataclass is compiled apart, which made them a fifth of start-up.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[T]) -> type[T]:
    """As `dataclass(frozen=True)`, except that only the type checker refuses an assignment."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # Else one is made from its signature, slowly.
    made: Any = dataclass(eq=False, repr=False, slots=True)(cls)
    names = [each.name for each in fields(made)]
    key = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    made.__eq__ = lambda self, other: type(self) is type(other) and key(self) == key(other)
    made.__hash__ = vars(made).get("__hash__") or (lambda self: hash(key(self)))
    made.__repr__ = lambda self: f"{made.__name__}({', '.join(repr(getattr(self, n)) for n in names)})"
    return made  # type: ignore[no-any-return]
