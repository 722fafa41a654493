"""Pointers, and single elements read and written through them."""

from __future__ import annotations

from collections.abc import Sequence

from ptodbg.isa.define.operands import Addresses, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each, element_in, located, same_element
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.addresses import address_of, pointer_at
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Pointer, Tile, View, pointer_of
from ptodbg.numerics.elements import INTEGERS
from ptodbg.program.ops import Op
from ptodbg.program.traits import Trait
from ptodbg.program.types import PointerType, ScalarType, Space, ViewType

_SAME_MEMORY = Rule(
    "the result is in the same memory as src",
    lambda o: None in (o.src.space, o.result.space) or o.src.space is o.result.space,
)


@instruction(
    "pto.addptr",
    "result = ptr + offset, in elements",
    rules=[
        Rule(
            "the result points to ptr's element type",
            lambda o: all(
                type.element is o.ptr.element for type in o.results if isinstance(type, PointerType)
            ),
            fix="Change the type with pto.castptr.",
            verifier_only=True,
        )
    ],
)
def _addptr(core: Core, ptr: Pointer, offset: int, *, op: Op) -> Pointer:
    lanes = getattr(op.operands[0].type, "lanes", 1)
    return Pointer(ptr.buffer, ptr.element, ptr.plus(offset * lanes).offset)


@instruction("pto.castptr", "result = a pointer to the byte at address")
@instruction("pto.inttoptr", "result = a pointer to the byte at address")
def _from_integer(core: Core, address: int, *, result: PointerType) -> Pointer:
    return pointer_at(core, address, result.space, result.element)


_MADE_UP = "Arguments, and tiles without an address, get made-up addresses that are the same in every run."
_TO_INTEGER = [each("result", "is an integer", lambda type: type.element.is_integer)]


@instruction("pto.castptr", "result = the byte address of ptr", rules=_TO_INTEGER, note=_MADE_UP)
@instruction("pto.ptrtoint", "result = the byte address of ptr", rules=_TO_INTEGER, note=_MADE_UP)
def _to_integer(core: Core, ptr: Pointer, *, result: ScalarType) -> int:
    return result.element.wrap(address_of(core, ptr))


@instruction("pto.castptr", "result = src, pointing to elements of another type", rules=[_SAME_MEMORY])
@instruction(
    "pto.tensor_view_addr",
    "result = a pointer to the first element of src",
    rules=[same_element("src result")],
)
def _recast(core: Core, src: Pointer | View, *, result: PointerType) -> Pointer:
    start = pointer_of(src)
    return Pointer(start.buffer, result.element, start.offset)


@instruction("pto.tensor_view_addr", "result = src, as a memref", rules=[same_element("src result")])
def _view_as_memref(core: Core, src: View, *, result: ViewType) -> View:
    return src


@instruction(
    "pto.tile_buf_addr",
    "result = a pointer to the first byte of src, or a memref on it",
    rules=[same_element("src result"), _SAME_MEMORY],
)
def _tile_buf_addr(core: Core, src: Tile | View, *, result: PointerType | ViewType) -> Pointer | View:
    if isinstance(result, PointerType):
        return Pointer(src.buffer, src.element, src.offset)
    if isinstance(src, View):
        return src
    # A memref cannot describe fractals, so on a fractal tile it just counts the bytes row by row.
    strides = (src.shape[1], 1) if src.type.layout.is_fractal else src.storage.strides[::2]
    return View(src.buffer, src.element, src.offset, src.shape, strides)


def _element_at(core: Core, ptr: Pointer | View, offset: int) -> Place:
    start = pointer_of(ptr)
    core.require_aligned(f"element {offset}", start.plus(offset).offset, start.element.size)
    return start.plus(offset).window(())


def _scalar_access(load: str, store: str, rules: Sequence[Rule] = (), *traits: Trait) -> None:
    @instruction(
        load,
        "result = ptr[offset]",
        traits=[Trait.EXPRESSION, *traits],
        rules=[same_element("ptr result"), *rules],
        ignores=["volatile"],
    )
    def _load(core: Core, ptr: Pointer | View, offset: Addresses[int], *, result: ScalarType) -> Cells:
        return core.read(_element_at(core, ptr, offset))

    @instruction(
        store,
        "ptr[offset] = value",
        traits=[Trait.EXPRESSION, *traits],
        rules=[same_element("ptr value"), *rules],
        ignores=["volatile"],
        segments="ptr offset value",
    )
    def _store(core: Core, value: Scalar, ptr: Pointer | View, offset: Addresses[int]) -> None:
        core.write(_element_at(core, ptr, offset), value)


_scalar_access("pto.load_scalar", "pto.store_scalar")
_scalar_access("pto.load", "pto.store")
_scalar_access(
    "pto.ld_dev", "pto.st_dev", [located("ptr", Space.GM), element_in("ptr", INTEGERS)], Trait.BYPASSES_CACHE
)
