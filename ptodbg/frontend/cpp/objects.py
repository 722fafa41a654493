"""Making objects and arrays, laying them over memory, and giving them their first values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ptodbg.frontend.cpp import calls, expressions, scalars
from ptodbg.frontend.cpp.entities import (
    AUTO,
    LONG,
    ArrayOf,
    Braces,
    Cell,
    Class,
    Constant,
    Either,
    Half,
    InMemory,
    Object,
    Overloads,
    PointerTo,
    Punned,
    Slot,
    Value,
    slot_type,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics import elements
from ptodbg.numerics.integers import round_up
from ptodbg.program.types import RegisterType, ScalarType, Space, Type

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering

MAX_ITEMS = 256
"""In an array that is not in memory."""


def member_types(type: Type) -> dict[Any, Type] | None:
    if isinstance(type, ArrayOf):
        if type.count > MAX_ITEMS:
            raise OutsideSubset(f"an array of over {MAX_ITEMS} items here")
        return dict.fromkeys(range(type.count), type.item)
    return {name: field[0] for name, field in type.fields.items()} if isinstance(type, Class) else None


def layout(type: Type) -> tuple[int, int, dict[Any, int]]:
    """Size, alignment, and each member's offset."""
    if isinstance(type, ArrayOf):
        size, alignment, _ = layout(type.item)
        return size * type.count, alignment, {i: i * size for i in range(min(type.count, MAX_ITEMS))}
    if isinstance(type, Class):
        end, strictest, offsets = 0, 1, {}
        for name, (member, *_) in type.fields.items():
            size, alignment, _ = layout(member)
            offsets[name] = 0 if type.is_union else round_up(end, alignment)
            end, strictest = max(end, offsets[name] + size), max(strictest, alignment)
        return max(round_up(end, strictest), 1), strictest, offsets
    if isinstance(leaf := slot_type(type), RegisterType):
        return leaf.lanes * leaf.element.size, 32, {}
    if not isinstance(leaf, ScalarType) and not isinstance(type, PointerTo):
        raise OutsideSubset(f"the size of a {type}")
    size = leaf.element.size if isinstance(leaf, ScalarType) else 8
    return size, size, {}


def size_of(type: Type) -> int:
    return layout(type)[0]


def allocate(cx: Lowering, type: Type, name: str) -> Value:
    """Room for it, with nothing in it yet."""
    members = member_types(type)
    if members is None:
        if cx.out.is_folding or (
            isinstance(type, PointerTo) and isinstance(type.target, Class) and not type.space
        ):
            return Cell(type)
        return (
            Slot(type, cx.out.function.new_variable(name, slot_type(type)))
            if name
            else cx.out.temporary(type)
        )

    def member_name(key: Any) -> str:
        return (
            name if key == "_" or not name else f"{name}[{key}]" if isinstance(key, int) else f"{name}.{key}"
        )

    made = {key: allocate(cx, member, member_name(key)) for key, member in members.items()}
    if isinstance(type, Class) and type.is_union:
        storage = next(iter(made.values()))
        if any(isinstance(member, Object) for member in made.values()):
            raise OutsideSubset("a union of anything but scalars")
        made = {key: each if each is storage else Punned(each.type, storage) for key, each in made.items()}
    return Object(type, made)


def leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, Object):
        for member in value.members.values():
            yield from leaves(member)
    else:
        yield value


def mapped(function: Callable[..., Value], *values: Value) -> Value:
    """Leaf by leaf."""
    first = values[0]
    if not isinstance(first, Object):
        return function(*values)
    trees = [value.members for value in values if isinstance(value, Object)]
    return Object(
        first.type, {key: mapped(function, *(tree[key] for tree in trees)) for key in first.members}
    )


def either(condition: Value, if_true: Value, if_false: Value) -> Value:
    return mapped(lambda a, b: Either(a.type, condition, a, b), if_true, if_false)


def punned(value: Value, type: Type) -> Value:
    """`(RegTensor<U>&)reg`, or `*(int*)&x`."""
    if value.type == type:
        return value
    value = value.members["_"] if isinstance(value, Object) and list(value.members) == ["_"] else value
    if isinstance(type, Class) and list(type.fields) == ["_"]:
        return Object(type, {"_": punned(value, type.fields["_"][0])})
    if isinstance(value, Object) or member_types(type) is not None:
        raise OutsideSubset(f"reading a {value.type} as a {type}")
    return Punned(type, value)


def registers_of(whole: Value) -> Object:
    """A RegTensor's `reg`: itself, or its low halves or real parts and then the high or imaginary ones."""
    type = whole.type
    assert isinstance(type, RegisterType)
    if type.lanes * type.element.size == REGISTER_BYTES:
        return Object(ArrayOf(type, 1), {0: whole})
    half = RegisterType(elements.COMPLEX_PARTS.get(type.element, elements.u32), type.lanes)
    return Object(ArrayOf(half, 2), {number: Half(half, whole, number) for number in (0, 1)})


def at_address(cx: Lowering, pointer: Value, index: Value) -> Value:
    """`pointer[index]`."""
    assert isinstance(pointer.type, PointerTo)
    type, space, out = pointer.type.target, pointer.type.space, cx.out
    if isinstance(type, PointerTo):
        raise OutsideSubset("a pointer that is kept in memory")
    members = member_types(type)
    if members is None:
        return InMemory(type, out.load(pointer), out.load(index))
    start = scalars.cast(
        out, scalars.binary(out, "+", pointer, index), PointerTo(ScalarType(elements.u8), space)
    )
    fields = {}
    for key, offset in layout(type)[2].items():
        address = scalars.binary(out, "+", start, Constant(LONG, offset))
        fields[key] = at_address(
            cx, scalars.cast(out, address, PointerTo(members[key], space)), Constant(LONG, 0)
        )
    return Object(type, fields)


def stack_array(cx: Lowering, type: ArrayOf, name: str, first: Value | None) -> Value:
    """A local array of numbers is memory, so that it can be indexed at run time."""
    array = allocate(cx, PointerTo(type.item, Space.STACK), name)
    cx.out.store(array, cx.out.compute("cpp.array", array.type, type.count))
    cx.array_types[array] = type
    if isinstance(first, Braces):
        items = [item for _, item in first.items]
        for i in range(type.count):
            place = InMemory(type.item, array, Constant(LONG, i))
            initialise(cx, place, items[i] if i < len(items) else Braces(type, []))
    return array


def initialise(cx: Lowering, place: Value, first: Value | None) -> None:
    """From a value or from braces; with neither, by default."""
    out = cx.out
    if not isinstance(place, Object):
        if isinstance(first, Braces) and len(first.items) == 2 and (part := scalars.part_type(place.type)):
            first = out.compute("cpp.complex", place.type, *(convert(cx, v, part) for _, v in first.items))
        elif isinstance(first, Braces):
            zero = Constant(place.type, 0) if isinstance(place.type, PointerTo) else Constant(LONG, 0)
            can_be_zero = scalars.is_arithmetic(place.type) or isinstance(place.type, PointerTo)
            first = first.items[0][1] if first.items else zero if can_be_zero else None
        if first is not None:
            out.store(place, convert(cx, first, place.type))
        elif isinstance(place, Slot):
            out.emit("cpp.declare", [], [place.variable])
    elif (
        first is not None
        and (first.type == place.type or is_kind_of(first.type, place.type))
        and not isinstance(first, Braces)
    ):
        out.store(place, first)
    elif first is None:
        construct(cx, place, [], zero=False)
    else:
        construct(cx, place, first.items if isinstance(first, Braces) else [(None, first)], zero=True)


def construct(cx: Lowering, place: Object, items: list[tuple[str | None, Value]], zero: bool = False) -> None:
    type = place.type
    if len(items) == 1 and items[0][1].type == type:
        return cx.out.store(place, items[0][1])
    constructors = type.scope.names.get(f"{type.name}()") if isinstance(type, Class) else None
    if constructors:
        calls.call(cx, Overloads(constructors.functions, this=place), [item for _, item in items])
        return None
    keys = list(place.members)
    if len(items) > len(keys) and any(isinstance(member, Object) for member in place.members.values()):
        raise OutsideSubset("an initialiser that leaves out its inner braces")
    if len(items) > len(keys) or any(name and name not in keys for name, _ in items):
        raise OutsideSubset(
            f"a {type} is not made of these {len(items)} values", kind="constraint", whole=True
        )
    for key, (name, item) in zip(keys, items, strict=False):
        inner = place.members[name or key].type
        has_constructor = isinstance(inner, Class) and f"{inner.name}()" in inner.scope.names
        if (
            isinstance(place.members[name or key], Object)
            and not (has_constructor or isinstance(item, Object | Braces))
            and len(items) > 1
        ):
            raise OutsideSubset("an initialiser that leaves out its inner braces")
    return initialise_members(
        cx, place, {name or keys[i]: item for i, (name, item) in enumerate(items)}, zero
    )


def initialise_members(
    cx: Lowering, place: Object, given: dict[Any, Value], zero: bool = False, only: Any = None
) -> None:
    type = place.type
    for key, member in place.members.items() if only is None else [(only, place.members[only])]:
        first = given.get(key)
        if (
            isinstance(type, Class)
            and type.is_union
            and first is None
            and (given or isinstance(member, Punned))
        ):
            continue
        if first is None and isinstance(type, Class) and (node := type.fields[key][1]):
            with cx.inside(type.fields[key][2].child()):
                cx.scope.this = place
                first = expressions.value_of(cx, node)
        initialise(cx, member, Braces(member.type, []) if first is None and zero else first)


def convert(cx: Lowering, value: Value, type: Type) -> Value:
    """As an argument or an initialiser is."""
    if isinstance(value, Object) and isinstance(type, Class) and is_kind_of(value.type, type):
        return as_base(value, type)
    if type is AUTO or (isinstance(value, Object) and value.type == type):
        return value
    if isinstance(value, Braces) or member_types(type) is not None:
        made = allocate(cx, type, "")
        initialise(cx, made, value)
        return made
    if isinstance(value, Object):
        raise OutsideSubset(f"converting a {value.type} to a {type}")
    return scalars.cast(cx.out, value, type)


def as_base(value: Value, type: Type) -> Value:
    """An object as a reference of that type sees it, which decides the methods that are called."""
    if (
        isinstance(value, Object)
        and isinstance(type, Class)
        and value.type is not type
        and is_kind_of(value.type, type)
    ):
        return Object(type, {name: value.members[name] for name in type.fields})
    return value


def is_kind_of(type: Type, base: Type) -> bool:
    return type is base or (isinstance(type, Class) and any(is_kind_of(each, base) for each in type.bases))
