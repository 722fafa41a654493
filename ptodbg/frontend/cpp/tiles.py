"""PTO's tiles and global tensors in C++: the types and ops that `include/pto.h` cannot spell by itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ptodbg.frontend.cpp import objects
from ptodbg.frontend.cpp.entities import VOID, Builtin, Constant, Entity, Enumeration, PointerTo, Value
from ptodbg.frontend.cpp.preprocess import OutsideSubset
from ptodbg.isa.define.signature import snake_case
from ptodbg.numerics.elements import Element
from ptodbg.program.ops import Clause, Item
from ptodbg.program.types import Layout, ScalarType, Space, TileType, Type, ViewType

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering

_DYNAMIC = -1
_SPACES = {
    "Vec": Space.UB, "Mat": Space.L1, "Left": Space.L0A, "Right": Space.L0B, "Acc": Space.L0C,
    "Bias": Space.BIAS, "Scaling": Space.SCALING, "ScaleLeft": Space.L0A_SCALE, "ScaleRight": Space.L0B_SCALE,
}  # fmt: skip
_LAYOUTS = {
    "RowMajor": {"NoneBox": Layout.ROW_MAJOR, "RowMajor": Layout.ZZ, "ColMajor": Layout.ZN},
    "ColMajor": {"NoneBox": Layout.COL_MAJOR, "RowMajor": Layout.NZ, "ColMajor": Layout.NN},
}
_PADS = {name: snake_case(name) for name in ("Null", "Zero", "Max", "Min")}
_COMPACT_MODES = {name: snake_case(name) for name in ("Null", "Normal", "RowPlusOne")}


def _meaning(enumerator: Constant, meanings: dict[str, Any]) -> Any:
    if str(enumerator) not in meanings:
        raise OutsideSubset(f"a tile with {enumerator.type}::{enumerator}")
    return meanings[str(enumerator)]


def _element(type: Type) -> Element:
    if not isinstance(type, ScalarType):
        raise OutsideSubset(f"a tile or a tensor cannot hold {type}", kind="constraint", whole=True)
    return type.element


def _sizes(*constants: Value) -> Any:
    numbers = (constant.value for constant in constants if isinstance(constant, Constant))
    return tuple(None if number == _DYNAMIC else number for number in numbers)


def _tile_type(location: Constant, element: Type, *arguments: Constant) -> TileType:
    rows, cols, outer, valid_rows, valid_cols, inner, fractal, pad, compact = arguments
    return TileType(
        _meaning(location, _SPACES),
        _element(element),
        rows.value,
        cols.value,
        _sizes(valid_rows, valid_cols),
        _meaning(inner, _meaning(outer, _LAYOUTS)),
        fractal.value,
        _meaning(pad, _PADS),
        _meaning(compact, _COMPACT_MODES),
    )


def _view_type(element: Type, shape: Value) -> ViewType:
    return ViewType(_element(element), _sizes(*objects.leaves(shape)), "tensor_view")


def item(cx: Lowering, value: Value) -> Item:
    """An operand. An enumerator is its name."""
    is_word = isinstance(value, Constant) and isinstance(value.type, Enumeration)
    return str(value) if is_word else cx.out.variable(value)


def _emit(cx: Lowering, name: str, type: Type, items: list[Item], clauses: list[Clause]) -> Value:
    if type == VOID:
        cx.out.emit(name, items, clauses=clauses)
        return Constant(VOID, None)
    result = cx.out.temporary(type)
    result.variable.definition = cx.out.emit(name, items, [result.variable], clauses=clauses)
    return result


def _op(cx: Lowering, written: tuple[Entity, ...], arguments: list[Value]) -> Value:
    """`__op<Result>("name", operands…)`."""
    name, *operands = arguments
    return _emit(cx, str(name), written[0] if written else VOID, [item(cx, each) for each in operands], [])


def _new_tile(cx: Lowering, written: tuple[TileType], valid: list[Value]) -> Value:
    (type,) = written
    sizes = zip(("valid_row", "valid_col"), type.valid_sizes, valid, strict=True)
    clauses = [Clause(name, [item(cx, size)]) for name, static, size in sizes if static is None]
    return _emit(cx, "pto.alloc_tile", type, [], clauses)


def _new_view(cx: Lowering, written: tuple[ViewType], arguments: list[Value]) -> Value:
    pointer, *numbers = (item(cx, argument) for argument in arguments)
    clauses = [Clause("shape", [numbers[:5]]), Clause("strides", [numbers[5:]])]
    return _emit(cx, "pto.make_tensor_view", written[0], [pointer], clauses)


def _unmodelled(cx: Lowering, written: tuple[Entity, ...], what: list[Value]) -> Value:
    raise OutsideSubset(str(what[0]))


BUILTINS: dict[str, Entity] = {
    "__tile": Builtin(_tile_type, is_type=True),
    "__view": Builtin(_view_type, is_type=True),
    "__pointer_into": Builtin(lambda tile: PointerTo(ScalarType(tile.element), tile.space), is_type=True),
    "__new_tile": Builtin(_new_tile),
    "__new_view": Builtin(_new_view),
    "__unmodelled": Builtin(_unmodelled),
    "__op": Builtin(_op),
}
