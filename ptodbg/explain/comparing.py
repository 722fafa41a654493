"""Comparing a result with what was expected of it, or with another run's."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ptodbg.explain.causes import Cause
from ptodbg.explain.why import Tracer
from ptodbg.explain.writers import Past
from ptodbg.launch import supplied
from ptodbg.launch.runtime import leading_fillings
from ptodbg.machine.cells import Index, unravel
from ptodbg.machine.memory import Place
from ptodbg.numerics.conversion import decode
from ptodbg.numerics.elements import COMPLEX_PARTS, Array, Element
from ptodbg.program.findings import UsageError
from ptodbg.program.types import format_shape
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Execution
from ptodbg.replay.results import output_keys

_USUAL_TOLERANCE = {
    "f64": 1e-9,
    "f32": 1e-5,
    "complex64": 1e-5,
    "f16": 2e-3,
    "complex32": 2e-3,
    "bf16": 1.6e-2,
}
"""About two units in the last place of the narrow types. Any other type must be exact."""
_MASKED_BELOW = -9000
"""Such numbers, from -1e4 down, fill what attention masks out. They say nothing of the others' size."""


class Tolerance(NamedTuple):
    rtol: float | None = None
    atol: float | None = None

    def for_golden(self, golden: Array, element: Element) -> tuple[float, float]:
        """An element near zero has the rounding error of the typical ones that cancelled in it."""
        usual = _USUAL_TOLERANCE.get(element.name, 0.0)
        rtol = usual if self.rtol is None else self.rtol
        if self.atol is not None or not usual:
            return rtol, self.atol or 0.0
        tiniest = float(ml_dtypes.finfo(COMPLEX_PARTS.get(element, element).dtype).smallest_subnormal)
        return rtol, max(usual * _typical_size(golden), tiniest / 2)


def _typical_size(numbers: Array) -> float:
    telling = numbers[np.isfinite(numbers) & (numbers != 0) & (numbers.real > _MASKED_BELOW)]
    return float(np.median(np.abs(telling).astype(np.float64))) if telling.size else 1.0


@dataclass(frozen=True)
class Mismatch:
    actual: Contents
    expected: Array
    wrong: Array
    first: Index
    cause: Cause
    writer: str | None
    """The one block that wrote all the wrong elements and no right one, if there is such."""
    earliest_step: int
    """The first to store a wrong element that nothing later overwrites."""
    place: Place | None
    """If the elements lie in memory in their order."""


class Comparison(NamedTuple):
    name: str
    rtol: float
    atol: float
    mismatch: Mismatch | None


def differing(actual: Array, expected: Array, rtol: float, atol: float) -> Array:
    if not (rtol >= 0 and atol >= 0):
        raise UsageError(f"rtol and atol must be 0 or more, not {rtol} and {atol}")
    if not (rtol or atol) and actual.dtype.kind in "iub":
        return np.asarray(actual != expected)
    wide = np.complex128 if actual.dtype.kind == "c" else np.float64
    with np.errstate(all="ignore"):
        return np.asarray(~np.isclose(actual.astype(wide), expected.astype(wide), rtol, atol, equal_nan=True))


def compare(execution: Execution, key: str, golden: Any, tolerance: Tolerance) -> Comparison:
    """An undefined element is wrong whatever its bits."""
    whole = execution.contents(key)
    actual = whole.valid_part().unpacked()
    expected = _expected_numbers(execution, whole, supplied.interpret(key, golden))
    if expected.ndim and expected.size != actual.stored.size:
        raise UsageError(
            f"{actual.name} is {format_shape(actual.shape)}, "
            f"but what is expected of it is {format_shape(expected.shape)}"
        )
    shape = expected.shape if expected.ndim > len(actual.shape) else actual.shape
    expected = np.broadcast_to(expected.reshape(shape) if expected.ndim else expected, shape)
    original, actual = actual.shape, actual.rearranged(lambda array: array.reshape(shape))
    rtol, atol = tolerance.for_golden(expected, whole.element)
    wrong = differing(actual.numbers, expected, rtol, atol) | ~actual.defined
    if not wrong.any():
        return Comparison(whole.name, rtol, atol, None)
    with execution.excursion():
        cause = _element(execution, whole, unravel(wrong.argmax(), original))
        steps, blocks = _last_writers(execution, whole, wrong.size)
    earliest = min(
        [cause.derivation.step or execution.position, *np.unique(steps[wrong.ravel() & (steps > 0)])[:1]]
    )
    writer = _only_block(blocks, wrong.ravel()) if execution.device.launch.blocks > 1 else None
    mismatch = Mismatch(
        actual,
        expected,
        wrong,
        unravel(wrong.argmax(), shape),
        cause,
        writer,
        int(earliest),
        _in_order(whole, wrong.size),
    )
    return Comparison(whole.name, rtol, atol, mismatch)


def _expected_numbers(execution: Execution, output: Contents, given: supplied.Supplied) -> Array:
    """A golden in a wider type is compared as it is."""
    name, element = f"the golden of {output.name}", output.element
    if isinstance(given, str):
        raise UsageError(f"{name} must be a file, an array, a number or a list")
    if isinstance(given, np.ndarray):
        if given.dtype.kind in "fiubc" and given.itemsize > element.size:
            return given
        given, guesses = supplied.recognised(name, given, element)
        for guess in guesses:
            execution.device.launch.assume(*guess)
    return decode(supplied.as_elements(name, given, element), element)


def _element(execution: Execution, whole: Contents, index: Index) -> Cause:
    index = (*index[:-1], index[-1] // 2) if whole.element.is_packed else index
    cause = Tracer(execution).cell(whole, index)
    _ = cause.derivation  # Worked out now, while the machine may move.
    return cause


def _in_order(whole: Contents, count: int) -> Place | None:
    place = whole.place if whole.form == "memory" and count == prod(whole.shape) else None
    return place if place and place.high - place.low == count * whole.element.size else None


def _last_writers(execution: Execution, whole: Contents, count: int) -> tuple[Array, Array]:
    """For each element of an array in memory, the step and the block that wrote it last, else -1."""
    steps, blocks = np.full(count, -1), np.full(count, -1)
    if not (place := _in_order(whole, count)):
        return steps, blocks
    for step, access in Past(execution).writes(place.buffer, execution.position + 1):
        written = (access.place.byte_offsets() - place.low) // whole.element.size
        written = written[(written >= 0) & (written < count)]
        written = written[steps[written] < 0]
        steps[written], blocks[written] = step.number, step.core.block
    return steps, blocks


def _only_block(blocks: Array, wrong: Array) -> str | None:
    culprit = blocks[wrong.argmax()]
    return f"block {culprit}" if culprit >= 0 and np.array_equal(blocks == culprit, wrong) else None


def expected_of(cause: Cause, mismatch: Mismatch) -> tuple[bool, Array] | None:
    """Whether an element is wrong and what it should be, if it is one of those compared, as they ended."""
    place, spot = mismatch.place, cause.spot
    if not (place and spot and spot.home is place.buffer and spot.width == place.element.bits >= 8):
        return None
    at = (spot.address // 8 - place.low) // place.element.size
    if not 0 <= at < mismatch.wrong.size or cause.value is None:
        return None
    is_final = mismatch.actual.stored.flat[at].tobytes() == cause.value.values.tobytes()
    return (bool(mismatch.wrong.flat[at]), mismatch.expected.flat[at]) if is_final else None


@dataclass(frozen=True)
class Divergence:
    """Where two runs differ: an output's element in each, and the earliest elements behind it that differ."""

    elements: int
    stored: tuple[Cause, Cause]
    earliest: tuple[Cause, Cause]


def first_divergence(left: Execution, right: Execution, tolerance: Tolerance) -> Divergence | None:
    """Of two finished runs on the same inputs."""
    candidates = []
    for ours, theirs in _paired_outputs(left, right):
        wrong = _differing_elements(ours, theirs, tolerance)
        if wrong.any():
            candidates.append((*_earliest_stored(left, ours, wrong), int(wrong.sum()), ours, theirs))
    if not candidates:
        return None
    _, position, count, ours, theirs = min(candidates, key=lambda candidate: candidate[0])
    with left.excursion(), right.excursion():
        first, second = (
            _element(run, whole, unravel(position, whole.valid_part().unpacked().shape))
            for run, whole in ((left, ours), (right, theirs))
        )
        return Divergence(count, (first, second), _walk_back(first, second))


def outputs_differ(left: Execution, right: Execution, tolerance: Tolerance) -> bool:
    return any(
        _differing_elements(ours, theirs, tolerance).any()
        or ours.valid_part().stored.size != theirs.valid_part().stored.size
        for ours, theirs in _paired_outputs(left, right)
    )


def _differing_elements(ours: Contents, theirs: Contents, tolerance: Tolerance) -> Array:
    """Among as many as both have."""
    a, b = (each.valid_part().unpacked().rearranged(np.ravel) for each in (ours, theirs))
    count = min(a.stored.size, b.stored.size)
    wrong = differing(
        a.numbers[:count], b.numbers[:count], *tolerance.for_golden(b.numbers[b.defined], b.element)
    )
    return np.asarray((wrong & a.defined[:count]) | (a.defined[:count] != b.defined[:count]))


def first_beyond(longer: Execution, shorter: Execution) -> Cause | None:
    """The first element that one run stores past the end of the other's output."""
    for whole, other in _paired_outputs(longer, shorter):
        ours, theirs = (each.valid_part().unpacked() for each in (whole, other))
        if ours.stored.size > theirs.stored.size:
            _, position = _earliest_stored(longer, whole, np.arange(ours.stored.size) >= theirs.stored.size)
            return _element(longer, whole, unravel(position, ours.shape))
    return None


def _paired_outputs(left: Execution, right: Execution) -> list[tuple[Contents, Contents]]:
    """What either wrote, by position among the author's parameters: a compiler puts its own before those."""
    ours, theirs = (leading_fillings(run.entry[0]) for run in (left, right))

    def moved(key: str, by: int) -> str:
        return str(int(key) + by) if key.isdecimal() else key

    def written(run: Execution, lead: int) -> list[str]:
        return [moved(key, -lead) for key in output_keys(run) if key not in map(str, range(lead))]

    keys = dict.fromkeys([*written(left, ours), *written(right, theirs)])
    return [(left.contents(moved(key, ours)), right.contents(moved(key, theirs))) for key in keys]


def _earliest_stored(execution: Execution, whole: Contents, wrong: Array) -> tuple[int, int]:
    """The first step to write a wrong element, and that element's position."""
    found = execution.position, int(wrong.argmax())
    if whole.form == "memory" and whole.place and not whole.element.is_packed:
        offsets = whole.place.offsets().ravel()[: wrong.size][wrong]
        with execution.excursion():
            for step, access in Past(execution).writes(whole.place.buffer, execution.position + 1):
                if (hits := np.isin(offsets, access.place.byte_offsets())).any():
                    found = step.number, int(np.flatnonzero(wrong)[hits.argmax()])
    return found


def _reading(cause: Cause) -> object:
    return (
        "undefined" if cause.is_undefined else repr(cause.number) if cause.value is not None else cause.name
    )


def _op_name(cause: Cause) -> str:
    """An op goes by the name of what it is lowered to."""
    instruction = cause.derivation.instruction
    return (instruction.lowers_to or instruction.op.name) if instruction else ""


def _before_copies(cause: Cause) -> Cause:
    while _op_name(cause) and not cause.derivation.computes:
        data = [source for source in cause.derivation.sources if not source.decides]
        if list(map(_reading, data)) != [_reading(cause)]:
            break
        cause = data[0]
    return cause


def _walk_back(left: Cause, right: Cause) -> tuple[Cause, Cause]:
    """For as long as the same op has, in each run, a source that differs and that an op made."""
    while True:
        if _op_name(left) != _op_name(right):  # The two need not move their data in the same way.
            moved = _before_copies(left), _before_copies(right)
            if _op_name(moved[0]) != _op_name(moved[1]):
                return (left, right) if not all(map(_op_name, moved)) else moved
            left, right = moved
        ours, theirs = ([s for s in each.derivation.sources if s.value is not None] for each in (left, right))
        if len(ours) != len(theirs):  # They need not arrive at their addresses in the same way either.
            ours, theirs = ([source for source in each if not source.decides] for each in (ours, theirs))
        if len(ours) != len(theirs) or Counter(map(_reading, ours)) == Counter(map(_reading, theirs)):
            return left, right
        pair = next((a, b) for a, b in zip(ours, theirs, strict=True) if _reading(a) != _reading(b))
        if any(each.derivation.kind in ("constant", "input") for each in pair):
            return left, right
        left, right = pair
