"""SoftMax of whole rows, its gradient, and the repair of rows that were masked out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.high_level.calls import (
    BASIC,
    REUSE,
    Tmp,
    call,
    read,
    write,
)
from ptodbg.isa.ascendc.high_level.softmax.calls import (
    CONFIG,
    NZ,
    Matrix,
    Shape,
    declare_softmax,
    exponentials,
    softmax_call,
)
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import InOut, Out, Scalar
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.families import convert, elementwise, reduce, reinterpret, select
from ptodbg.isa.units import maths
from ptodbg.isa.units.reduce import MAX, SUM, fold
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import FLOATS, i1


def _softmax(name: str, formula: str, finish: Callable[..., Any]) -> None:
    @softmax_call(name, f"dst = {formula}, where sum = Σ exp(src - max)", "sum max")
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        sum: Out[Pointer] | None = None,
        max: Out[Pointer] | None = None,
        tmp: Tmp = None,
        *,
        shape: Shape,
        is_nz: bool,
        is_basic: bool,
    ) -> None:
        matrix = Matrix.of(core, src, shape, is_basic)
        source = matrix.read(src)
        largest = fold(MAX, source)
        total = fold(SUM, terms := exponentials(source, largest))
        matrix.write(dst, elementwise(finish, terms, total))
        matrix.write_statistic(sum, total)
        matrix.write_statistic(max, largest)


_softmax("SoftMax", "exp(src - max) / sum", np.divide)
_softmax("LogSoftMax", "log10(exp(src - max) / sum)", lambda term, total: maths.log10(term / total))


@softmax_call("SimpleSoftMax", "dst = exp(src - max) / sum", "sum max")
def _simple(
    core: Core,
    dst: Out[Pointer],
    sum: Pointer,
    max: Pointer,
    src: Pointer,
    tmp: Tmp = None,
    *,
    shape: Shape,
    is_nz: bool,
    is_basic: bool,
) -> None:
    matrix = Matrix.of(core, src, shape, is_basic)
    terms = exponentials(matrix.read(src), matrix.read_statistic(max))
    matrix.write(dst, elementwise(np.divide, terms, matrix.read_statistic(sum)))


@softmax_call("SoftmaxGrad", "dst = (grad - Σ grad * src) * src, or with is_front that sum", "grad")
@softmax_call("SoftmaxGradFront", "dst = Σ grad * src", "grad")
def _gradient(
    core: Core,
    dst: Out[Pointer],
    grad: Pointer,
    src: Pointer,
    tmp: Tmp = None,
    *,
    shape: Shape,
    is_nz: bool,
    is_basic: bool,
    is_front: bool = True,
) -> None:
    matrix = Matrix.of(core, src, shape, is_basic)
    gradient, source = matrix.read(grad), matrix.read(src)
    total = fold(SUM, elementwise(np.multiply, gradient, source))
    if is_front:
        matrix.write_statistic(dst, total)
    else:
        matrix.write(dst, elementwise(lambda g, t, x: (g - t) * x, gradient, total, source))


@call(
    "AdjustSoftMaxRes",
    "each row of dst whose max has the bits `bits` is filled with value; result = whether any is",
    element_in("dst max", FLOATS),
    each("is_nz", "is false", lambda is_nz: not is_nz, kind="unsupported"),
)
def _adjust(
    core: Core,
    dst: InOut[Pointer],
    max: Pointer,
    bits: Scalar,
    value: Scalar,
    shape: Shape,
    is_nz: bool,
    step_size_mode: int,
) -> Cells:
    rows, cols = shape[:2]
    largest = read(core, max, rows, 1, pitch=1 if step_size_mode else per_block(max.element))
    unsigned = max.element.unsigned
    is_hit = elementwise(np.equal, reinterpret(largest, unsigned), convert(bits, unsigned), to=i1)
    write(core, dst, select(is_hit, value, read(core, dst, rows, cols)), in_place=True)
    return reduce(np.any, is_hit, 0).reshape()


declare_softmax("SoftMax", f"{REUSE}, {BASIC}, {CONFIG}", "dst, src")
declare_softmax("SoftMax", f"{REUSE}, {BASIC}, {NZ}, {CONFIG}", "dst, sum:S, max:S, src")
declare_softmax("SimpleSoftMax", f"{REUSE}, {BASIC}, {NZ}, {CONFIG}", "dst, sum:S, max:S, src")
declare_softmax("LogSoftMax", f"{REUSE}, {NZ}", "dst, sum, max, src")
declare_softmax("SoftmaxGrad", f"{REUSE}, {NZ}", "dst, grad, src", isFront="bool isFront")
declare_softmax("SoftmaxGradFront", f"typename T, {BASIC}, {NZ}", "dst, grad, src")
declare(
    "AscendC",
    """
template <typename T, typename S>
bool _AdjustSoftMaxRes(const LocalTensor<T>& dst, const LocalTensor<S>& max, uint32_t bits, T value,
    const __Words<4>& shape, bool isNz, uint8_t stepSizeMode);
template <typename T, typename S, bool isNz = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& dst, const LocalTensor<S>& max, uint32_t bits, __as<T> value,
    const SoftMaxShapeInfo& info) {
    return _AdjustSoftMaxRes(dst, max, bits, value, (__Words<4>&)info, isNz, stepSizeMode);
}
""",
)
