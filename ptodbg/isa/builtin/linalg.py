"""linalg's named ops. The region that each has in the generic form only spells out its name."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from ptodbg.isa.builtin import shapes
from ptodbg.isa.builtin.casts import read_with_sign, with_sign
from ptodbg.isa.builtin.floats import UNARY
from ptodbg.isa.builtin.shaped import Operand, Shaped, deliver, read, read_for
from ptodbg.isa.builtin.shapes import Integers, marked_instruction
from ptodbg.isa.define.operands import InOut, Out, Scalar
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import convert, elementwise, matmul, reinterpret
from ptodbg.isa.units import compare, maths
from ptodbg.isa.units.division import unless_divided_by_zero
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.numerics import arithmetic, elements
from ptodbg.numerics.conversion import Rounding, round_to_integral
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait
from ptodbg.program.types import format_shape

Cast: TypeAlias = Literal["cast_signed", "cast_unsigned"]

_vector_instruction = partial(marked_instruction, pipe=Pipe.V)

_UNARY: dict[str, Callable[..., Any]] = {
    **{
        name: UNARY[f"math.{name}"]
        for name in ("exp", "log", "ceil", "floor", "sqrt", "rsqrt", "tanh", "erf")
    },
    "abs": np.abs,
    "negf": np.negative,
    "reciprocal": arithmetic.reciprocal,
    "round": partial(round_to_integral, rounding=Rounding.NEAREST_AWAY),
    "square": np.square,
}
_BINARY: dict[str, tuple[str, Callable[..., Any]]] = {
    "add": ("a + b", np.add),
    "sub": ("a - b", np.subtract),
    "mul": ("a * b", np.multiply),
    "div": ("a / b", arithmetic.divide),
    "div_unsigned": ("a / b, unsigned", arithmetic.divide),
    "max": ("max(a, b)", compare.maximum),
    "min": ("min(a, b)", compare.minimum),
    "powf": ("a ** b", maths.power),
}
_FUNCTIONS = {
    **{name: function for name, (_, function) in _BINARY.items()},
    **dict.fromkeys(("max_signed", "max_unsigned"), compare.maximum),
    **dict.fromkeys(("min_signed", "min_unsigned"), compare.minimum),
}


def cast_to(cells: Cells, to: Element, cast: Cast = "cast_signed") -> Cells:
    """As the arith op between the two types would."""
    if cells.element is to:
        return cells
    cells = read_with_sign(cells, cast == "cast_signed")
    if to is elements.i1 and cells.element.is_integer:
        return elementwise(lambda numbers: numbers & 1, cells, to=to)
    return convert(cells, to, Rounding.NEAREST_EVEN if to.is_float else Rounding.TRUNCATE)


@_vector_instruction("linalg.fill", "dst[i] = value")
def _fill(core: Core, value: Scalar, dst: Out[Shaped]) -> Cells | None:
    return deliver(core, dst, cast_to(value, dst.element).broadcast_to(dst.shape))


@_vector_instruction("linalg.copy", "dst[i] = src[i]")
def _copy(core: Core, src: Operand, dst: Out[Shaped], *, cast: Cast = "cast_signed") -> Cells | None:
    return deliver(core, dst, cast_to(read_for(core, dst, src), dst.element, cast))


@_vector_instruction("linalg.broadcast", "dst = src, repeated along the new axes in dimensions")
def _broadcast(core: Core, src: Shaped, dst: Out[Shaped], *, dimensions: Integers) -> Cells | None:
    axes = [axis for axis in range(len(dst.shape)) if axis not in dimensions]
    if tuple(dst.shape[axis] for axis in axes) != src.shape:
        message = (
            f"{format_shape(dst.shape)} without axes {list(dimensions)} is not {format_shape(src.shape)}"
        )
        raise Fault("constraint", message, "List the axes of dst that src lacks.")
    return deliver(
        core, dst, shapes.along_axes(read(core, src), axes, len(dst.shape)).broadcast_to(dst.shape)
    )


@_vector_instruction("linalg.transpose", "axis i of dst = axis permutation[i] of src")
def _transpose(core: Core, src: Shaped, dst: Out[Shaped], *, permutation: Integers) -> Cells | None:
    return deliver(core, dst, shapes.permuted(read(core, src), permutation))


@_vector_instruction(
    "linalg.elemwise_unary",
    "dst[i] = fun(a[i])",
    rules=[Rule("fun is one of linalg's", lambda o: o.fun in _UNARY)],
    traits=[Trait.HOST_ROUNDED],
)
def _elemwise_unary(
    core: Core, a: Operand, dst: Out[Shaped], *, fun: str = "exp", cast: Cast = "cast_signed"
) -> Cells | None:
    return deliver(core, dst, elementwise(_UNARY[fun], cast_to(read_for(core, dst, a), dst.element, cast)))


@_vector_instruction(
    "linalg.elemwise_binary",
    "dst[i] = fun(a[i], b[i])",
    rules=[Rule("fun is one of linalg's", lambda o: o.fun in _FUNCTIONS)],
    traits=[Trait.HOST_ROUNDED],
)
def _elemwise_binary(
    core: Core, a: Operand, b: Operand, dst: Out[Shaped], *, fun: str = "add", cast: Cast = "cast_signed"
) -> Cells | None:
    element = dst.element
    reading = with_sign(element, "unsigned" not in fun)
    left, right = (reinterpret(cast_to(read_for(core, dst, each), element, cast), reading) for each in (a, b))
    result = elementwise(_FUNCTIONS[fun], left, right)
    if fun.startswith("div") and not element.is_float:
        result = unless_divided_by_zero(core, result, right, "b")
    return deliver(core, dst, reinterpret(result, element))


def _unary(name: str) -> None:
    @_vector_instruction(
        f"linalg.{name}",
        f"dst = {name}(a)",
        rules=[same_element("a dst")],
        traits=maths.rounding_traits(_UNARY[name]),
    )
    def body(core: Core, a: Operand, dst: Out[Shaped]) -> Cells | None:
        return _elemwise_unary(core, a, dst, fun=name)


def _binary(name: str, text: str) -> None:
    @_vector_instruction(
        f"linalg.{name}",
        f"dst = {text}",
        rules=[same_element("a b dst")],
        traits=maths.rounding_traits(_FUNCTIONS[name]),
    )
    def body(core: Core, a: Operand, b: Operand, dst: Out[Shaped]) -> Cells | None:
        return _elemwise_binary(core, a, b, dst, fun=name)


for _name in _UNARY:
    _unary(_name)
for _name, (_text, _) in _BINARY.items():
    _binary(_name, _text)


def _product(name: str, rank: int, transposed: str = "") -> None:
    def oriented(role: str, cells: Cells) -> Cells:
        return cells.transpose(*range(rank - 2), rank - 1, rank - 2) if role == transposed else cells

    @marked_instruction(
        f"linalg.{name}",
        f"dst += a @ b, with {transposed} transposed" if transposed else "dst += a @ b",
        traits=[Trait.HOST_ROUNDED],
        pipe=Pipe.M,
        rules=[
            Rule(f"a, b and dst have rank {rank}", lambda o: o.a.rank == o.b.rank == o.dst.rank == rank),
            Rule("the product is not in hf32", lambda o: o.input_precision != "hf32", kind="unsupported"),
            Rule("the axes are the usual ones", lambda o: not o.has("indexing_maps"), kind="unsupported"),
        ],
    )
    def body(
        core: Core,
        a: Shaped,
        b: Shaped,
        dst: InOut[Shaped],
        *,
        cast: Cast = "cast_signed",
        input_precision: str = "ieee",
        indexing_maps: Any = None,
    ) -> Cells | None:
        left, right = (
            oriented(role, cast_to(read(core, each), dst.element, cast))
            for role, each in zip("ab", (a, b), strict=True)
        )
        *batch, rows, cols = dst.shape
        if (left.shape, right.shape) != ((*batch, rows, left.shape[-1]), (*batch, left.shape[-1], cols)):
            listed = f"{format_shape(left.shape)} times {format_shape(right.shape)}"
            raise Fault("constraint", f"{listed} does not give {format_shape(dst.shape)}")
        return deliver(core, dst, elementwise(np.add, read(core, dst), matmul(left, right, dst.element)))


for _prefix, _rank in (("", 2), ("batch_", 3)):
    _product(f"{_prefix}matmul", _rank)
    _product(f"{_prefix}matmul_transpose_a", _rank, "a")
    _product(f"{_prefix}matmul_transpose_b", _rank, "b")
