"""Giving roles to the arguments of PTO's `TXXX(…)` calls, whose records are written for MLIR."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ptodbg.frontend.cpp.calls import Argument, Call, Calls
from ptodbg.frontend.cpp.library import tile_calls
from ptodbg.frontend.cpp.scalars import LONG, Scalars
from ptodbg.frontend.cpp.values import Constant, Held
from ptodbg.isa.define.declarations import TileCall
from ptodbg.isa.define.signature import snake_case
from ptodbg.numerics import elements
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Clause, Item, Variable
from ptodbg.program.types import ScalarType, Space, TensorType, TileType, Type, ViewType

_OF_THE_ELEMENT_TYPE = ("scalar", "slope", "start")
_INDICES = ("index_row", "index_col", "index_row0", "index_col0", "index_row1", "index_col1")
_NUMBERS: dict[str, ScalarType] = {
    **dict.fromkeys(_INDICES, ScalarType(elements.i32)),
    **dict.fromkeys(("block_len", "diagonal", "first"), ScalarType(elements.i32)),
    "is_binary": ScalarType(elements.i1),
    "deq_scale": ScalarType(elements.f32),
    "pre_quant_scalar": ScalarType(elements.i64),
}
_ARRAYS = {"key": 2, "counter": 4}
"""Their words are the operands key0, key1 and so on."""
_OPTIONS = {
    "CmpMode": "cmp_mode", "RoundMode": "rmode", "SaturationMode": "sat_mode", "STPhase": "st_phase",
    "ReluPreMode": "relu_pre_mode", "TInsertMode": "tinsert_mode", "HistByte": "byte", "GatherAxis": "axis",
    "ScatterAxis": "axis", "ScatterOOB": "scatter_oob", "GatherOOB": "gather_oob",
    "VecStoreMode": "store_mode", "Algorithm": "precision_type",
}  # fmt: skip
"""The parameter that an enumeration sets, where that is not its own name."""
_DEFAULTS: dict[str, dict[str, Item]] = {
    "TGATHER": {"mask_pattern": "P1111"},
    "TSCATTER": {"mask_pattern": "P1111"},
    "TEXTRACT": {"index_row": 0, "index_col": 0},
    "TINSERT": {"index_row": 0, "index_col": 0},
}
"""Of the overload that takes just `dst` and `src`."""
_AS_IN_MLIR = (None, "ND", "DN", "NZ", "SCALE", "MX_A_DN", "MX_A_ZZ", "MX_B_ND", "MX_B_NN")
"""Layouts whose axes a tile's type alone tells apart."""
_WAITED_FOR = ("Event<", "RecordEvent")
_AS_IF_LEFT_OUT = ("DEFAULT", "Unspecified", "NoRelu", "AtomicNone", "Scalar")


def lower_tile_call(calls: Calls, scalars: Scalars, call: Call) -> None:
    literals = [each for each in call.arguments if each.is_literal]
    first, *rest = (each for each in call.arguments if not each.is_literal)
    name = calls.item(first).removesuffix("_IMPL")
    given = [each for each in rest if not each.type.name.startswith(_WAITED_FOR)]
    enumerators = [each for each in (*literals, *given) if each.type.enumerators]
    numbers = [each for each in literals if not each.type.enumerators]
    operands = [each for each in given if not (each.type.enumerators or _is_null(calls, each))]
    op, roles, settings = _form(name, operands, len(numbers))

    attributes = dict(_DEFAULTS.get(name, {})) if len(roles) == 2 else {}
    for key, each in [
        *zip(settings, numbers, strict=False),
        *((each.type.name, each) for each in enumerators),
    ]:
        attributes.update(_options(calls, key, each))
    op += attributes.pop("suffix", "")
    by_role = dict(zip(roles, operands, strict=True))
    if binary := by_role.pop("is_binary", None):
        attributes.update(_options(calls, "is_binary", binary))
    counts = by_role.pop("excuted", None)
    clauses = _clauses(calls, scalars, by_role)
    if counts:
        _merge_lists(calls, clauses, attributes, counts)
    else:
        calls.out.emit(op, clauses=clauses, attributes=attributes)


def _is_null(calls: Calls, argument: Argument) -> bool:
    if not argument.type.is_pointer:
        return argument.type.name == "decltype(nullptr)"
    return calls.memory.known(calls.value(argument)) is not None


def _descriptor(argument: Argument) -> Type | None:
    return (argument.type.target if argument.type.is_pointer else argument.type).stands_for


def _layout(argument: Argument) -> Item | None:
    """Of a GlobalTensor or a ConvTile."""
    given = argument.type.template_arguments
    return next((type.given(value) for _, type, value in given if type.name == "Layout"), None)


def _form(name: str, operands: list[Argument], numbers: int) -> TileCall:
    for form in tile_calls()[name]:
        has_room = len(operands) == len(form.roles) and numbers <= len(form.settings)
        if has_room and all(map(_fits, form.roles, operands)):
            return form
    types = ", ".join(str(_descriptor(each) or each.type.name) + _in_layout(each) for each in operands)
    known = " and ".join(f"{name}({', '.join(form.roles).replace('~', '')})" for form in tile_calls()[name])
    raise Fault("unsupported", f"ptodbg knows no {name} that takes ({types})", f"It knows {known}.")


def _in_layout(argument: Argument) -> str:
    return "" if (layout := _layout(argument)) in _AS_IN_MLIR else f" in {layout}"


def _fits(role: str, argument: Argument) -> bool:
    if role in _NUMBERS or role in _OF_THE_ELEMENT_TYPE:
        return isinstance(argument.type.held, ScalarType)
    if role in _ARRAYS:
        return argument.type.is_pointer or argument.type.tag == "array_type"
    if role == "excuted":
        return argument.type.name == "MrgSortExecutedNumList"
    type = _descriptor(argument)
    if not isinstance(type, TileType | ViewType) or argument.type.is_pointer != role.startswith("&"):
        return False
    if (_layout(argument) in _AS_IN_MLIR) == role.startswith("~"):
        return False
    # This is what tells the MX multiplications that accumulate from those that add a bias.
    return role != "acc_in" or type.space is not Space.L0A


def _options(calls: Calls, key: str, argument: Argument) -> Iterator[tuple[str, Item]]:
    """The attributes that an enumerator, or the number for a setting, stands for."""
    word = calls.literal(calls.value(argument), argument.type)
    if word in _AS_IF_LEFT_OUT or (key, word) == ("need_set_ctrl", 1):
        return
    if key == "TFillPadMode":
        yield "suffix", "" if word == "Normal" else f"_{word.lower()}"
    elif key == "MxQuantAlg" and word != "Hif4":
        yield "quant_type", "MXFP8" if "Fp8" in word else "MXFP4_E2M1"
        yield "quant_scale_alg", word.partition("Mx")[0]
    elif key == "grp_axis":
        yield key, f"axis{word}"
    elif key == "HistByte":
        yield _OPTIONS[key], int(word[-1])
    elif not isinstance(word, str):
        yield _OPTIONS.get(key, key), word
    else:
        word = re.sub("^(CAST|GATHER|SCATTER)_", "", word) if word.isupper() else snake_case(word)
        yield _OPTIONS.get(key, snake_case(key)), word


def _clauses(calls: Calls, scalars: Scalars, by_role: dict[str, Argument]) -> list[Clause]:
    source = _descriptor(by_role.get("src") or next(iter(by_role.values())))
    assert isinstance(source, TileType | ViewType)
    named: dict[str, list[Item]] = {}
    for roles, argument in by_role.items():
        if roles in _ARRAYS:
            start = calls.value(argument) if argument.type.is_pointer else argument.value
            for n in range(_ARRAYS[roles]):
                word = calls.memory.moved(start, n * argument.type.target.size)
                named[f"{roles}{n}"] = [calls.item(Argument(roles, argument.type.target, word, True))]
            continue
        type = ScalarType(source.element) if roles in _OF_THE_ELEMENT_TYPE else _NUMBERS.get(roles)
        item = _number(calls, scalars, argument, type) if type else calls.item(next(calls.parts(argument)))
        if roles.startswith("~"):
            named |= _described(calls, roles[1:], argument)
        for role in roles.lstrip("&~").split("="):
            named.setdefault(role.rstrip("0123456789") if role.startswith("srcs") else role, []).append(item)
    if list(named)[1:] == ["scalar", "src"]:  # The order alone makes it scalar / src.
        named["ins"] = named.pop("scalar") + named.pop("src")
    return [Clause(role, items) for role, items in named.items()]


def _described(calls: Calls, role: str, argument: Argument) -> dict[str, list[Item]]:
    described = {f"{role}_layout": [_layout(argument)]}
    for member in argument.type.members:
        if member.name == "shape":
            start = calls.memory.moved(argument.value, member.offset)
            described[f"{role}_shape"] = calls.item(argument._replace(type=member.type, value=start))
    return described


def _number(calls: Calls, scalars: Scalars, argument: Argument, type: ScalarType) -> Variable:
    """Converted, as for a parameter of that type."""
    own = argument.type.held
    assert isinstance(own, ScalarType)
    value = scalars.as_type(calls.memory.number(calls.value(argument)), own)
    return scalars.variable(scalars.converted(value, type.element))


def _merge_lists(calls: Calls, clauses: list[Clause], attributes: dict[str, Item], counts: Argument) -> None:
    """The instruction takes tmp after the lists, and gives its counts as a vector."""
    (dst, tmp, sources), out, memory = clauses, calls.out, calls.memory
    vector = out.compute("tensor.empty", TensorType(elements.u16, (4,)))
    clauses = [dst, Clause("srcs", sources.items + tmp.items), Clause("excuted", [vector])]
    out.emit("pto.tmrgsort", clauses=clauses, attributes=attributes)
    for position, field in enumerate(calls.parts(counts) if attributes.get("exhausted") else ()):
        index, type = memory.variable(Constant(position, LONG)), ScalarType(elements.u16)
        memory.store(
            field.value, Held(out.compute("tensor.extract", type, vector, index)), type, field.type.size
        )
