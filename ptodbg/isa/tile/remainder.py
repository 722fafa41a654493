"""TREM and TREMS, as each target computes them."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ptodbg.isa.division import unless_divided_by_zero
from ptodbg.isa.families import convert, elementwise
from ptodbg.isa.operands import Out, Scalar
from ptodbg.isa.records import instruction
from ptodbg.isa.rules import element_in, located, nonempty, row_major, same_element, same_valid
from ptodbg.isa.verify import Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import floored_remainder
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import Array, f16, f32, i16, i32, i64, u16, u32, u64
from ptodbg.program.types import Space

Precision = Literal["default", "high_precision"]
_EXACT_IN_F32 = 2**24


def remainder(core: Core, dividend: Cells, divisor: Cells, precision: Precision, divisor_role: str) -> Cells:
    element = dividend.element
    if core.target is A2A3 and element is i32:
        _check_exact_in_f32(core, dividend, divisor)
        result = elementwise(_integer_remainder_through_f32, dividend, divisor)
    elif element.is_integer:
        _check_signs(core, dividend, divisor)
        result = elementwise(np.fmod if element is i64 else np.remainder, dividend, divisor)
    elif core.target is A2A3:
        result = elementwise(lambda a, b: _with_sign_of(b, floored_remainder(a, b)), dividend, divisor)
    elif precision == "high_precision" and element is f32:
        result = elementwise(np.remainder, dividend, divisor)
    else:
        wide = elementwise(floored_remainder, dividend, divisor, to=f32)
        result = convert(wide, element, Rounding.TRUNCATE)
    return unless_divided_by_zero(core, result, divisor, divisor_role)


def _with_sign_of(divisor: Array, result: Array) -> Array:
    return np.where(result * divisor < 0, result + divisor, result)


def _through_f32(integers: Array) -> Array:
    return np.asarray(integers.astype(np.float32).astype(np.int64).clip(*i32.limits).astype(np.int32))


def _integer_remainder_through_f32(dividend: Array, divisor: Array) -> Array:
    quotient = np.floor(dividend.astype(np.float32) / divisor.astype(np.float32))
    rest = _through_f32(dividend) - np.nan_to_num(quotient).astype(np.int64).astype(np.int32) * divisor
    return _with_sign_of(divisor.astype(np.float32), rest.astype(np.float32))


def _first_defined(wrong: Array, dividend: Cells, divisor: Cells) -> str | None:
    wrong = wrong & ~dividend.undefined_array & ~divisor.undefined_array
    if not wrong.any():
        return None
    index = tuple(np.argwhere(wrong)[0].tolist())
    a, b = (np.broadcast_to(cells.values, wrong.shape)[index] for cells in (dividend, divisor))
    return f"{a} mod {b} at {list(index)} ({wrong.sum()} of {wrong.size} elements)"


def _check_exact_in_f32(core: Core, dividend: Cells, divisor: Cells) -> None:
    largest = np.maximum(*(np.abs(cells.values.astype(np.int64)) for cells in (dividend, divisor)))
    if example := _first_defined(largest > _EXACT_IN_F32, dividend, divisor):
        message = (
            f"a2a3 divides i32 through f32, which is exact only within ±2²⁴, and here computes {example}"
        )
        core.report("inexact", message, f"Keep both operands within ±{_EXACT_IN_F32}, or use a5.")


def _check_signs(core: Core, dividend: Cells, divisor: Cells) -> None:
    differ = np.sign(dividend.values) * np.sign(divisor.values).astype(np.int8) < 0
    if example := _first_defined(differ, dividend, divisor):
        taken = "the dividend's, as a5's i64 code does" if dividend.element is i64 else "the divisor's"
        message = f"the operands' signs differ in {example}, and a5 promises no sign; ptodbg gives {taken}"
        core.report("target-dependent", message, "Make both operands non-negative first.")


@instruction(
    "pto.trems",
    "dst[i, j] = src[i, j] mod scalar, with the sign of scalar",
    pipe=Pipe.V,
    rules=[
        same_element("src dst"),
        located("src dst", Space.UB),
        row_major("src dst"),
        same_valid("src dst"),
    ],
    a2a3=[
        element_in("dst", (f32, i32)),
        nonempty("dst", at_run=True),
        same_element("tmp dst"),
        Rule(
            "tmp has a valid row of at least dst's valid columns",
            lambda o: o.tmp.valid_rows >= 1 and o.tmp.valid_cols >= o.dst.valid_cols,
        ),
    ],
    a5=[element_in("dst", (f32, f16, i32, u32, i16, u16, i64, u64))],
    aliases={"precision": "precision_type"},
    segments="src scalar tmp dst",
    note="The default for floats is a - floor(a/b)*b in f32, so 1e10 mod 3 gives 0. high_precision is exact, "
    "for f32 on a5 only. a2a3 clobbers tmp, and divides i32 through f32: beyond ±2²⁴ that is inexact, and "
    "rounds src in place. A zero divisor leaves dst undefined.",
)
def _trems(
    core: Core,
    src: Tile,
    scalar: Scalar,
    tmp: Tile | None = None,
    *,
    dst: Out[Tile],
    precision_type: Precision = "default",
) -> None:
    rows, cols = dst.valid
    dividend = core.read(src.window(rows, cols))
    result = remainder(core, dividend, convert(scalar, dst.element), precision_type, "scalar")
    if core.target is A2A3:
        if dividend.element is i32 and (_through_f32(dividend.values) != dividend.values).any():
            core.write(src.window(rows, cols), elementwise(_through_f32, dividend))
        if tmp:
            core.clobber(tmp.window(min(rows, 1), cols))
    core.write(dst, result)
