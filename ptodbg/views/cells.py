"""A value as cells: the state and the text of each, and what they come to in all."""

from __future__ import annotations

from dataclasses import replace
from enum import IntEnum
from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt

from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import Array, Element
from ptodbg.numerics.integers import ceil_div
from ptodbg.program.findings import UsageError
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import Contents
from ptodbg.views.source import indexable

Radix: TypeAlias = Literal["number", "hex", "bits"]
MOST_CELLS = 1 << 20
"""Of a larger value, a view draws only the leading corner, and says so."""

# Viridis, which readers with any kind of colour blindness can order.
HEAT_COLOURS = ("#5b3a94", "#46518f", "#35698e", "#27808e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")


class State(IntEnum):
    """Where one cell stands for many, the highest of their states wins."""

    NOT_ACCESSED = 0
    OUTSIDE_UNWRITTEN = 1
    OUTSIDE = 2
    VALID = 3
    JUST_WRITTEN = 4
    NEVER_WRITTEN = 5
    UNDEFINED = 6
    NONFINITE = 7

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = (
    *("not accessed", "outside valid, undefined", "outside valid", "valid", "just written"),
    *("never written", "undefined", "NaN or Inf"),
)


def states(contents: Contents) -> Array:
    result = np.full(contents.shape, State.VALID, np.uint8)
    result[contents.just_written] = State.JUST_WRITTEN
    if contents.element.kind in ("float", "complex") and not contents.element.is_packed:
        result[~np.isfinite(contents.numbers)] = State.NONFINITE
    result[~contents.defined] = State.UNDEFINED
    result[contents.never_written] = State.NEVER_WRITTEN
    if contents.form == "access":
        result[~contents.valid] = State.NOT_ACCESSED
        return result
    result[~contents.valid] = State.OUTSIDE
    result[~contents.valid & ~contents.defined] = State.OUTSIDE_UNWRITTEN
    return result


def texts(contents: Contents, radix: Radix = "number", digits: int | None = None) -> list[str]:
    """Of each element, in row-major order. With no `digits`, floats get as many as tell them apart."""
    element, stored = contents.element, contents.stored.reshape(-1)
    if radix != "number":
        spec = f"0{2 * element.size}x" if radix == "hex" else f"0{element.bits}b"
        return [format(bits, spec) for bits in stored.view(element.unsigned.dtype).tolist()]
    numbers = decode(stored, element)
    words = [number_text(number, element, digits) for number in numbers]
    return [f"{a},{b}" for a, b in zip(words[::2], words[1::2], strict=True)] if element.is_packed else words


def number_text(number: Any, element: Element, digits: int | None = None) -> str:
    if element.kind == "complex":
        return f"{complex(number):.{digits or 7}g}"
    if not element.is_float:
        return str(int(number))
    if digits or not np.isfinite(number):
        return _tidy(f"{float(number):.{digits or 1}g}")
    narrow = element.dtype.type if element.table is None else np.float32
    with np.errstate(all="ignore"):
        exact = (text for n in range(1, 18) if narrow(float(text := f"{float(number):.{n}g}")) == number)
        shortest = float(next(exact, number))
    is_whole = float(number).is_integer() and abs(float(number)) < 1e7
    return _tidy(repr(float(number) if is_whole else shortest).removesuffix(".0"))


def _tidy(text: str) -> str:
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def reread(contents: Contents, element: Element) -> Contents:
    """The same bytes as another type, along the last axis."""
    source, stored = contents.element, np.ascontiguousarray(contents.stored)
    if contents.form in ("mask", "handle") or stored.shape[-1] * source.size % element.size:
        raise UsageError(f"{contents.name} is no whole number of {element} in each row")

    def regrouped(flags: Array, join: Any) -> Array:
        per_byte = flags.reshape(stored.shape).repeat(source.size, -1)
        return np.asarray(join(per_byte.reshape(*stored.shape[:-1], -1, element.size), axis=-1))

    flags: dict[str, Any] = {
        name: regrouped(getattr(contents, name), np.all) for name in ("valid", "defined")
    }
    flags |= {name: regrouped(getattr(contents, name), np.any) for name in ("never_written", "just_written")}
    values = stored.view(element.dtype)
    description = f"{contents.description}, read as {format_shape(values.shape)} {element}"
    name = f"{indexable(contents.name)} as {element}"
    flags["locator"] = contents.locator and contents.locator.regrouped(8 * element.size, values.shape, name)
    result = replace(
        contents, element=element, stored=values, description=description, labels=None, place=None, **flags
    )
    if contents.form == "scalar":
        return (
            result.rearranged(lambda array: array[0]) if values.size == 1 else replace(result, form="tensor")
        )
    return result


def statistics(contents: Contents) -> str:
    """One line on the valid region."""
    contents = contents.unpacked()
    if not contents.valid.any():
        return "empty"
    numbers = contents.numbers
    known = contents.valid & contents.defined
    finite = known & np.isfinite(numbers)
    parts = []
    if contents.element.kind == "bool" and known.any():
        parts.append(f"{np.count_nonzero(numbers & known)} of {np.count_nonzero(contents.valid)} true")
    elif finite.any() and contents.element.kind != "complex":
        good = numbers if finite.all() else numbers[finite]
        low, high = (number_text(extreme, contents.element, 4) for extreme in (good.min(), good.max()))
        mean = _tidy(f"{good.mean(dtype=np.float64):.4g}")
        parts.append(f"all {low}" if good.min() == good.max() else f"min {low}  max {high}  mean {mean}")
        parts[0] = (
            parts[0]
            if finite.sum() == contents.valid.sum()
            else parts[0].replace("all ", f"{finite.sum()} equal to ")
        )
    troubles = {
        "NaN": known & (numbers != numbers),
        "Inf": known & np.isinf(numbers),
        "never written": contents.valid & contents.never_written,
        "undefined": contents.valid & ~contents.defined & ~contents.never_written,
    }
    for name, where in troubles.items():
        if (count := np.count_nonzero(where)) == np.count_nonzero(contents.valid):
            parts.append(f"all {name}")
        elif count:
            parts.append(f"{count} {name} from {index_text(contents, where)}")
    return "  ".join(parts)


def index_text(contents: Contents, where: Array) -> str:
    """The index of the first element that is picked out."""
    index = np.unravel_index(where.argmax(), where.shape)
    labels = [axis[i] for axis, i in zip(contents.labels, index, strict=True)] if contents.labels else index
    return f"[{', '.join(str(int(i)) for i in labels)}]"


def runs(flags: Array, most: int = 6) -> str:
    """The positions that are set, as in `0–36, 40` or `0–62 step 2`."""
    return runs_of(np.flatnonzero(flags), most)


def runs_of(rising: npt.ArrayLike, most: int = 6) -> str:
    positions = np.asarray(rising)
    gaps = np.diff(positions)
    if len(positions) > 3 and gaps[0] > 1 and (gaps == gaps[0]).all():
        return f"{positions[0]}–{positions[-1]} step {gaps[0]}"
    groups = np.split(positions, np.flatnonzero(gaps > 1) + 1) if positions.size else []
    spans = [f"{group[0]}–{group[-1]}" if len(group) > 1 else str(group[0]) for group in groups[:most]]
    return ", ".join([*spans, "…"] if len(groups) > most else spans)


def mask_summary(active: Array) -> str:
    count = np.count_nonzero(active)
    which = f": {runs(active)}" if 0 < count < active.size else ""
    return f"{count} of {active.size} active{which}"


def digest(contents: Contents) -> str:
    if (active := contents.active) is not None and not active.all():
        valid = contents.valid & active.reshape(-1, *(1,) * (len(contents.shape) - 1))
        return f"{statistics(replace(contents, valid=valid))}  ({mask_summary(active)})"
    return (
        mask_summary(contents.stored)
        if contents.form == "mask" and contents.defined.all()
        else statistics(contents)
    )


def unlike(one: Contents, other: Contents) -> Array | None:
    """Where only one is valid or defined, or both hold numbers that differ. None if their shapes differ."""
    if one.shape != other.shape:
        return None
    ours, theirs = one.numbers, other.numbers
    is_same = (ours == theirs) | ((ours != ours) & (theirs != theirs))
    differs = (one.defined != other.defined) | (one.defined & ~is_same)
    return np.asarray((one.valid != other.valid) | (one.valid & differs))


def as_matrix(contents: Contents) -> Contents:
    """With all its axes but the last as rows."""
    return contents.rearranged(lambda array: array.reshape(-1, *array.shape[-1:] or [1]))


def overview(contents: Contents, rows: int, cols: int) -> tuple[Array, Array, tuple[int, int]]:
    """A matrix shrunk to at most this size: each block's mean and state, and the size of a block."""
    height, width = ceil_div(contents.shape[0], rows), ceil_div(contents.shape[1], cols)

    def blocks(function: np.ufunc, array: Array, dtype: Any = None) -> Array:
        across = function.reduceat(array, np.arange(0, array.shape[1], width), axis=1, dtype=dtype)
        return np.asarray(function.reduceat(across, np.arange(0, array.shape[0], height), axis=0))

    state = states(contents)
    counted = (state == State.VALID) | (state == State.JUST_WRITTEN)
    total = blocks(
        np.add,
        np.where(
            counted, np.abs(contents.numbers) if contents.element.kind == "complex" else contents.numbers, 0
        ),
        np.float64,
    )
    return (
        total / np.maximum(blocks(np.add, counted, np.int64), 1),
        blocks(np.maximum, state),
        (height, width),
    )
