"""TREM and TFMOD and their scalar forms, as each target computes them."""

from __future__ import annotations

from typing import Any

import numpy as np

from ptodbg.isa.define.hazards import Apart, Clobbers
from ptodbg.isa.define.operands import Out, Scalar, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import element_in, nonempty, same_element
from ptodbg.isa.define.verify import Rule, of_the_verifier
from ptodbg.isa.families import elementwise
from ptodbg.isa.tile.pointwise import (
    NUMBERS,
    PRECISION_SPELLINGS,
    SCALAR_MATCHES,
    TMP_IS_A_TILE_IN_UB,
    Precision,
    alike,
    deliver_counted,
    first_bytes,
    has_room,
    over,
    tmp_apart,
)
from ptodbg.isa.units.convert import cast_as_in_c, converted
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.isa.units.division import unless_divided_by_zero
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, REGISTER_BYTES, Pipe
from ptodbg.machine.values import Tile
from ptodbg.numerics.arithmetic import floored_remainder, truncated_remainder
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import INT64, Array, f16, f32, i16, i32, i64, u16, u32, u64
from ptodbg.numerics.integers import ceil_div

_EXACT_IN_F32 = 2**24
_ON_A5 = element_in("dst", (f32, f16, i32, u32, i16, u16, i64, u64))


def _remainder(core: Core, dividend: Cells, divisor: Cells, precision: Precision, divisor_role: str) -> Cells:
    element = dividend.element
    require_unsaturated(core, element)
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
        result = converted(wide, element, Rounding.TRUNCATE)
    return unless_divided_by_zero(core, result, divisor, divisor_role, gives=0 if element in INT64 else None)


def _with_sign_of(divisor: Array, result: Array) -> Array:
    return np.where(result * divisor < 0, result + divisor, result)


def _through_f32(integers: Array) -> Array:
    return np.asarray(integers.astype(np.float32).astype(np.int64).clip(*i32.limits).astype(np.int32))


def _integer_remainder_through_f32(dividend: Array, divisor: Array) -> Array:
    quotient = np.floor(dividend.astype(np.float32) / divisor.astype(np.float32))
    rest = (
        _through_f32(dividend)
        - np.nan_to_num(quotient, posinf=0, neginf=0).astype(np.int64).astype(np.int32) * divisor
    )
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


def _round_in_place(core: Core, source: Tile, cells: Cells) -> None:
    """a2a3 turns an i32 source into f32 where it lies, and back."""
    if core.target is A2A3 and cells.element is i32 and (_through_f32(cells.values) != cells.values).any():
        core.write(source.window(*cells.shape), elementwise(_through_f32, cells))


def _built_in_dst(sources: str) -> Apart:
    return Apart("dst", sources, "it works in dst, and then reads the sources again", on=A2A3)


def _row_and_mask(o: Any) -> Place | None:
    """The mask's address fills a repeat, or for i32 a row. Only a placed tile has a neighbour."""
    if not (o.tmp and all(o.dst.valid)):
        return None
    mask = o.dst.valid[1] * i32.size if o.dst.element is i32 else REGISTER_BYTES
    size = o.dst.type.cols * o.dst.element.size + mask
    return first_bytes(o.tmp, size if o.tmp.buffer.is_whole_memory else min(size, o.tmp.type.size))


def _on_a2a3(rows: int, what: str) -> list[Rule]:
    return [
        element_in("dst", (f32, i32)),
        *of_the_verifier(
            same_element("tmp dst"),
            Rule(
                f"tmp has {what} of at least dst's valid columns",
                lambda o: o.tmp.valid_rows >= rows and o.tmp.valid_cols >= o.dst.valid_cols,
            ),
            has_room(f"{what} of dst", lambda o: rows * o.dst.cols * o.dst.element.size),
        ),
    ]


@instruction(
    "pto.trem",
    "dst[i, j] = src0[i, j] mod src1[i, j], with the sign of src1",
    pipe=Pipe.V,
    rules=[*alike("src0 src1 dst"), *TMP_IS_A_TILE_IN_UB],
    a2a3=[
        *_on_a2a3(2, "two valid rows"),
        has_room("a row of dst and its mask", lambda o: (o.dst.cols + 2 * ceil_div(o.dst.cols, 64)) * 4),
    ],
    a5=[_ON_A5],
    aliases=PRECISION_SPELLINGS,
    hazards=[
        Clobbers(
            "a row of dst at the start of tmp, then 256 bytes, or for i32 a row", _row_and_mask, on=A2A3
        ),
        Clobbers(
            "an i32 src1, which it leaves as f32",
            lambda o: o.src1.window(*o.dst.valid) if o.dst.element is i32 else None,
            on=A2A3,
        ),
        _built_in_dst("src0 src1"),
        tmp_apart("src0 src1 dst"),
    ],
    segments="src0 src1 tmp* dst",
    note="As pto.trems, but a5 too adds the divisor to a float result that has the wrong sign.",
)
def _trem(
    core: Core,
    src0: Tile,
    src1: Tile,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
    precision_type: Precision = "default",
) -> None:
    dividend, divisor = over(core, dst, src0, src1)
    result = _remainder(core, dividend, divisor, precision_type, "src1")
    if core.target is not A2A3 and result.element.is_float:
        result = elementwise(_with_sign_of, divisor, result)
    _round_in_place(core, src0, dividend)
    deliver_counted(core, dst, result)


@instruction(
    "pto.trems",
    "dst[i, j] = src[i, j] mod scalar, with the sign of scalar",
    pipe=Pipe.V,
    rules=[*alike("src dst"), SCALAR_MATCHES, *TMP_IS_A_TILE_IN_UB],
    a2a3=[
        *_on_a2a3(1, "a valid row"),
        Rule("tmp has dst's valid columns or more", lambda o: o.tmp.valid_cols >= o.dst.valid_cols),
        nonempty("dst", at_run=True),
    ],
    a5=[_ON_A5],
    aliases=PRECISION_SPELLINGS,
    hazards=[
        Clobbers(
            "the first row of tmp, as far as dst's valid columns",
            lambda o: o.tmp and o.tmp.window(min(o.dst.valid[0], 1), o.dst.valid[1]),
            on=A2A3,
        ),
        _built_in_dst("src"),
        tmp_apart("src dst"),
    ],
    segments="src scalar tmp* dst",
    note="The default for floats is a - floor(a/b)*b in f32, so 1e10 mod 3 gives 0. high_precision is "
    "exact, for f32 on a5 only. a2a3 divides i32 through f32: beyond ±2²⁴ that is inexact, and rounds src "
    "in place. A zero divisor leaves dst undefined, or 0 for 64-bit integers. The sign is that of the ISA "
    "manual and the device's code; the PTOAS manual's fmod is wrong. On a5, i64 takes the dividend's sign, "
    "and other integers of differing signs are promised none.",
)
def _trems(
    core: Core,
    src: Tile,
    scalar: Scalar,
    tmp: Scratch[Tile] | None = None,
    *,
    dst: Out[Tile],
    precision_type: Precision = "default",
) -> None:
    rows, cols = dst.valid
    dividend = core.read(src.window(rows, cols))
    result = _remainder(core, dividend, cast_as_in_c(scalar, dst.element), precision_type, "scalar")
    _round_in_place(core, src, dividend)
    deliver_counted(core, dst, result)


def _fmod(core: Core, dividend: Cells, divisor: Cells, precision: Precision, divisor_role: str) -> Cells:
    element = dividend.element
    require_unsaturated(core, element)
    if element.is_integer or (precision == "high_precision" and element is f32 and core.target is not A2A3):
        result = elementwise(np.fmod, dividend, divisor)
    else:
        wide = elementwise(truncated_remainder, dividend, divisor, to=f32)
        result = converted(wide, element, Rounding.TRUNCATE)
    return unless_divided_by_zero(core, result, divisor, divisor_role)


_FMOD_NOTE = (
    "The default for floats is a - trunc(a/b)*b in f32, so a large quotient loses the remainder. "
    "high_precision is exact, for f32 on a5 only. A zero divisor leaves dst undefined."
)


@instruction(
    "pto.tfmod",
    "dst[i, j] = src0[i, j] mod src1[i, j], with the sign of src0",
    pipe=Pipe.V,
    rules=[*alike("src0 src1 dst"), element_in("dst", NUMBERS)],
    a2a3=[element_in("dst", [f32], at_run=True)],
    aliases=PRECISION_SPELLINGS,
    hazards=[_built_in_dst("src0 src1")],
    note=_FMOD_NOTE,
)
def _tfmod(
    core: Core, src0: Tile, src1: Tile, *, dst: Out[Tile], precision_type: Precision = "default"
) -> None:
    dividend, divisor = over(core, dst, src0, src1)
    deliver_counted(core, dst, _fmod(core, dividend, divisor, precision_type, "src1"))


@instruction(
    "pto.tfmods",
    "dst[i, j] = src[i, j] mod scalar, with the sign of src",
    pipe=Pipe.V,
    rules=[*alike("src dst"), element_in("dst", NUMBERS), SCALAR_MATCHES],
    a2a3=[element_in("dst", [f32], at_run=True), nonempty("dst", at_run=True)],
    aliases=PRECISION_SPELLINGS,
    hazards=[_built_in_dst("src")],
    note=_FMOD_NOTE,
)
def _tfmods(
    core: Core, src: Tile, scalar: Scalar, *, dst: Out[Tile], precision_type: Precision = "default"
) -> None:
    (dividend,) = over(core, dst, src)
    result = _fmod(core, dividend, cast_as_in_c(scalar, src.element), precision_type, "scalar")
    deliver_counted(core, dst, result)
