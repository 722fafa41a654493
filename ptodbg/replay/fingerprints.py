"""What a trace records of its results, and telling a replay's last-place rounding from a real divergence."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from ptodbg.numerics import elements
from ptodbg.program.findings import Finding, either
from ptodbg.program.traits import Trait
from ptodbg.replay.contents import Contents
from ptodbg.replay.execution import Binding, Execution

_NAMES_RECORDED = 32
_SUMS = 13
"""Prime, so that no usual width of a row puts a whole column in one."""
_PLACES_OF_ROUNDING = 4


def fingerprints(execution: Execution) -> dict[str, dict[str, Any]]:
    """Of the outputs so far, and of the latest values."""
    bindings = execution.bindings()
    variables = [a.variable for a in execution.outputs()] + [b.variable for b in latest_values(execution)]
    values = {v.name: execution.contents(v.name) for v in variables if v.name in bindings}
    return {
        "results": {name: digest(contents) for name, contents in values.items()},
        "sketches": {name: _sketch(contents) for name, contents in values.items() if _can_round(contents)},
    }


def latest_values(execution: Execution) -> list[Binding]:
    """But for pointers and views, whose contents may be large."""
    latest = sorted(execution.bindings().values(), key=lambda each: each.frame.born[each.variable.slot])
    return [b for b in latest if not hasattr(b.value, "buffer") or hasattr(b.value, "valid")][
        -_NAMES_RECORDED:
    ]


def check_replay(
    execution: Execution, position: int, digests: Mapping[str, str], sketches: Mapping[str, list[float]]
) -> None:
    """Leaves a warning if the replay is another run, and an assumption if it may differ only by rounding."""
    bindings = execution.bindings()
    values = {name: execution.contents(name) for name in digests if name in bindings}
    differing = [name for name in digests if name not in values or digest(values[name]) != digests[name]]
    diverging = [
        name
        for name in differing
        if not (name in values and _may_be_rounding(execution, values[name], sketches.get(name)))
    ]
    if diverging or execution.position != position:
        what = f"{either(diverging[:5], 'and')} came out otherwise" if diverging else "it ends sooner"
        message = f"this replay is not the run that was recorded at step {position}: {what}"
        fix = "The trace was changed, or made by a version of ptodbg that computed these otherwise."
        execution.notices.append(Finding("mismatch", "warning", message, execution.entry[0].span, fix=fix))
    elif differing:
        names = either(differing[:5], "and")
        doubt = "by no more than rounding" if sketches else "and its format cannot show by how little"
        execution.device.launch.assume(
            f"The last places of {names} can depend on the computer, or on ptodbg's version. "
            f"They differ from the trace's record, {doubt}.",
            "Save the trace again to record these.",
        )


def digest(contents: Contents) -> str:
    return hashlib.sha256(contents.stored[contents.valid & contents.defined].tobytes()).hexdigest()[:16]


def _differs_only_in_nans(contents: Contents, recorded: list[float] | None) -> bool:
    """Which NaN an operation gives is up to the processor."""
    is_float = contents.form != "handle" and contents.element.is_float
    return is_float and bool(np.isnan(contents.numbers).any()) and recorded in (None, _sketch(contents))


def _can_round(contents: Contents) -> bool:
    return contents.form != "handle" and (contents.element.is_float or contents.form != "scalar")


def _sketch(contents: Contents) -> list[float]:
    """How many elements are finite, the largest of those, and the sums of every 13th."""
    unpacked = contents.unpacked()
    numbers = np.real(unpacked.numbers[unpacked.valid & unpacked.defined])
    numbers = numbers[np.isfinite(numbers)]
    sums = [numbers[first::_SUMS].sum(dtype=np.float64) for first in range(_SUMS)]
    largest = max(abs(float(numbers.max(initial=0))), abs(float(numbers.min(initial=0))))
    return [numbers.size, largest, *np.nan_to_num(sums).tolist()]


def _may_be_rounding(execution: Execution, contents: Contents, recorded: list[float] | None) -> bool:
    if _differs_only_in_nans(contents, recorded):
        return True
    routines = execution.linker.routines.values()
    if not (_can_round(contents) and any(Trait.HOST_ROUNDED in i.traits for r in routines for i in r.code)):
        return False
    if recorded is None:
        return True
    count, largest, *sums = _sketch(contents)
    # A value is no more precise than the narrowest type that it may have passed through.
    used = {getattr(v.type, "element", None) for routine in routines for v in routine.function.variables}
    narrowest = next((e for e in (elements.bf16, elements.f16) if e in used), elements.f32)
    place = largest * float(ml_dtypes.finfo(narrowest.dtype).eps) if contents.element.is_float else 1
    return count == recorded[0] and np.allclose(sums, recorded[2:], 0, _PLACES_OF_ROUNDING * place)
