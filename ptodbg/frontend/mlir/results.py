"""The types of results that an op's text leaves to be inferred."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ptodbg.frontend.mlir.types import DEFAULT_TILE, Elided
from ptodbg.numerics import elements
from ptodbg.program.ops import Op, variables_in
from ptodbg.program.types import OpaqueType, ScalarType, TensorType, TileType, Type, ViewType

_INDEX = ScalarType(elements.index)


def _truth(type: Type) -> Type:
    return replace(type, element=elements.i1) if isinstance(type, TensorType) else ScalarType(elements.i1)


def _element_of(type: Type) -> Type:
    return ScalarType(type.element) if isinstance(type, TensorType | ViewType) else type


def _tensor_of(type: Type) -> Type:
    return TensorType(type.element, type.sizes) if isinstance(type, ViewType) else type


# From the last type that the op does give.
_DERIVED: dict[str, Callable[[Type], Type]] = {
    "arith.cmpi": _truth,
    "arith.cmpf": _truth,
    "math.isnan": _truth,
    "math.isinf": _truth,
    "math.isfinite": _truth,
    "memref.load": _element_of,
    "tensor.extract": _element_of,
    "vector.extractelement": _element_of,
    "llvm.extractelement": _element_of,
    "bufferization.to_tensor": _tensor_of,
}
_FIXED: dict[str, Type] = {
    **dict.fromkeys(("memref.dim", "tensor.dim", "pto.get_validshape", "pto.eventid_array_get"), _INDEX),
    **dict.fromkeys(("affine.apply", "affine.min", "affine.max", "memref.rank", "tensor.rank"), _INDEX),
    **{f"pto.get_{what}": ScalarType(elements.i64) for what in ("block_idx", "block_num")},
    **{f"pto.get_{what}": ScalarType(elements.i64) for what in ("subblock_idx", "subblock_num")},
}


def infer_results(op: Op, count: int, given: list[Type]) -> list[Type]:
    """`given` are the types after the op's colon, where no arrow follows them."""
    if op.name in _FIXED:
        return [_FIXED[op.name]] * count
    if op.name == "arith.constant" and not given:
        return [ScalarType(elements.i1)]
    if op.name == "pto.partition_view" and given and isinstance(source := given[0], ViewType):
        sizes = tuple(getattr(size, "constant", None) for size in op.clause("sizes") or [])
        return [replace(source, sizes=sizes, spelling="partition_tensor_view")]
    if op.name.startswith("linalg.") and (outs := op.clause("outs")):
        return [out.type for out in variables_in(outs) if not isinstance(out.type, ViewType)][:count]
    if op.name == "math.fpowi" and given:
        return given[:1]
    if op.name in _DERIVED and given:
        return [_DERIVED[op.name](given[-1])]
    if op.form == "assembly":
        return [next((t for t in given if isinstance(t, TileType)), Elided(DEFAULT_TILE))] * count
    if len(given) >= count:
        return given[len(given) - count :]
    return (given or [OpaqueType("?")])[-1:] * count
