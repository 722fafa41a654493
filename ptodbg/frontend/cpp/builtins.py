"""What the compiler itself provides, and so the headers in `include` cannot declare."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ptodbg.frontend.cpp import expressions
from ptodbg.frontend.cpp.entities import BOOL, VOID, Builtin, Constant, Entity, Overloads, Value
from ptodbg.frontend.cpp.preprocess import OutsideSubset
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics.elements import BY_NAME
from ptodbg.program.types import MaskType, OpaqueType, RegisterType, ScalarType, Type

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering

_ELEMENTS = {
    "bool": "i1", "char": "i8", "int": "i32", "size_t": "ui64", "ssize_t": "i64", "ptrdiff_t": "i64",
    "intptr_t": "i64", "uintptr_t": "ui64", "half": "f16", "bfloat16_t": "bf16", "float": "f32",
    "double": "f64", "hifloat8_t": "hif8", "fp8_e4m3fn_t": "f8E4M3FN", "fp8_e5m2_t": "f8E5M2",
    "fp8_e8m0_t": "f8E8M0", "fp4x2_e2m1_t": "f4E2M1x2", "fp4x2_e1m2_t": "f4E1M2x2", "int4b_t": "i4x2",
    "int4x2_t": "i4x2", "complex32": "complex32", "complex64": "complex64",
    **{f"{u}int{bits}_t": f"{u}i{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)},
}  # fmt: skip


def _register(type: Type, count: Constant) -> Type:
    if not isinstance(type, ScalarType):
        raise OutsideSubset(f"a register cannot hold {type}", kind="constraint", whole=True)
    return RegisterType(type.element, count.value * REGISTER_BYTES // type.element.size)


def _vf_call(cx: Lowering, written: tuple[Entity, ...], arguments: list[Value]) -> Entity:
    if len(written) != 1:
        raise OutsideSubset(
            "asc_vf_call takes the function as its template argument", kind="constraint", whole=True
        )
    with cx.vector_scope():
        return expressions.apply(cx, written[0], arguments)


BUILTINS: dict[str, Entity] = {
    **{name: ScalarType(BY_NAME[element]) for name, element in _ELEMENTS.items()},
    "void": VOID,
    "__register": Builtin(_register, is_type=True),
    "__mask": Builtin(lambda lane_bytes: MaskType(lane_bytes.value or None), is_type=True),
    "__handle": Builtin(lambda type: OpaqueType(str(type)), is_type=True),
    "__overloads": Builtin(
        lambda *sets: Overloads([f for each in sets for f in each.functions]), is_type=True
    ),
    "__same": Builtin(lambda first, second: Constant(BOOL, int(first == second)), is_type=True),
    "asc_vf_call": Builtin(_vf_call),
    "__in_vector_scope": Builtin(lambda cx, *_: Constant(BOOL, int(cx.in_vector_scope))),
}
