"""PTO's `TXXX(…)` calls, each of which is a tile instruction with its operands in another order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ptodbg.frontend.cpp import expressions, names, objects, scalars, tiles
from ptodbg.frontend.cpp.entities import (
    INT,
    LONG,
    VOID,
    Address,
    Builtin,
    Class,
    Constant,
    Entity,
    Enumeration,
    Object,
    PointerTo,
    Value,
)
from ptodbg.frontend.cpp.preprocess import OutsideSubset
from ptodbg.isa.define.signature import snake_case
from ptodbg.numerics import elements
from ptodbg.program.ops import Clause, Item
from ptodbg.program.types import ScalarType, Space, TensorType, TileType, Type, ViewType

if TYPE_CHECKING:
    from ptodbg.frontend.cpp.lowering import Lowering

# The overloads of each call, in the instruction's names for the arguments, less enumerators and events.
# `a=b` is one argument in two roles, `&a` a pointer to a tile, and `<a>` a number in the template's brackets.
# The op is the call's name in lower case, unless the overload begins with another.
_TABLE = {
    "TABS TNEG TNOT TRELU TEXP TLOG TSQRT TRECIP TLOAD TPREFETCH TRESHAPE TROWEXPAND TCOLEXPAND TCOLPROD "
    "TCOLMAX TCOLMIN TFILLPAD TFILLPAD_INPLACE TFILLPAD_EXPAND TGET_SCALE_ADDR": ["dst src"],
    "TADD TSUB TMUL TDIV TMAX TMIN TAND TOR TSHL TSHR TFMOD TCMP TADDRELU TSUBRELU TADDRELUCONV TSUBRELUCONV "
    "TMULADDDST TFUSEDMULADD TFUSEDMULADDRELU TPARTADD TPARTMUL TPARTMAX TPARTMIN": ["dst src0 src1"],
    "TCOLEXPANDADD TCOLEXPANDSUB TCOLEXPANDMUL TCOLEXPANDDIV TCOLEXPANDMAX TCOLEXPANDMIN TCOLEXPANDEXPDIF": [
        "dst src0 src1"
    ],
    "TROWEXPANDADD TROWEXPANDSUB TROWEXPANDMUL TROWEXPANDDIV TROWEXPANDMAX TROWEXPANDMIN TROWEXPANDEXPDIF": [
        "dst src0 src1",
        "dst src0 src1 tmp",
    ],
    "TXOR TREM TPRELU": ["dst src0 src1 tmp"],
    "TADDC TSUBC": ["dst src0 src1 src2"],
    "TADDS TSUBS TMULS TMAXS TMINS TANDS TORS TSHLS TSHRS TFMODS TAXPY TCMPS": ["dst src scalar"],
    "TXORS TREMS TPOWS": ["dst src scalar tmp"],
    "TADDSC TSUBSC": ["dst src0 scalar src1"],
    "TDIVS": ["dst src scalar", "dst scalar src"],
    "TLRELU": ["dst src slope"],
    "TPOW": ["dst base exp tmp"],
    "TEXPANDS": ["dst scalar"],
    "TSEL": ["dst mask src0 src1 tmp"],
    "TSELS": ["dst mask src tmp scalar"],
    "TRSQRT": ["dst src", "dst src tmp"],
    "TCVT": ["dst src <need_set_ctrl>", "dst src tmp <need_set_ctrl>"],
    "TROWSUM TROWPROD TROWMAX TROWMIN TTRANS": ["dst src tmp"],
    "TCOLSUM": ["dst src", "dst src tmp is_binary"],
    "TROWARGMAX TROWARGMIN TCOLARGMAX TCOLARGMIN": ["dst src tmp", "value dst src tmp"],
    "TPARTARGMAX TPARTARGMIN": ["dst src0 src1 dst_idx src0_idx src1_idx"],
    "TCONCAT": ["dst src0 src1", "pto.tconcatidx dst src0 src1 src0_idx src1_idx"],
    "TINTERLEAVE": ["dst1 dst0 src1 src0"],
    "TDEINTERLEAVE": ["dst1 dst0 src1 src0", "dst1 dst0 src"],
    "TGATHER": ["dst src", "dst src indices tmp"],
    "TGATHERB": ["dst src offsets"],
    "TSCATTER": ["dst src", "dst src indexes"],
    "MGATHER": ["dst mem idx", "dst mem idx scratch"],
    "MSCATTER": ["mem src idx"],
    "TSORT32": ["dst src idx", "dst src idx tmp"],
    "TMRGSORT": ["dst src block_len", *(f"dst excuted tmp{' srcs' * n} <exhausted>" for n in (2, 3, 4))],
    "THISTOGRAM": ["dst src idx"],
    "TCI": ["dst start <descending>", "dst start tmp <descending>"],
    "TTRI": ["dst diagonal <upper_or_lower>"],
    "TRANDOM": ["dst key counter <rounds>"],
    "TQUANT": [
        "dst src fp",
        "dst src fp &offset",
        "dst src fp tmp",
        "dst src fp tmp &offset",
        "pto.tquant.mx dst src &exp &max &scaling <grp_axis> <interleave>",
        "pto.tquant.mx dst src &exp &max &scaling &exp_zz",
    ],
    "TDEQUANT": ["dst src scale offset"],
    "TADDDEQRELU": ["dst src0 src1 deq_scale tmp"],
    "TSTORE": ["dst src", "dst src pre_quant_scalar"],
    "TSTORE_FP": ["pto.tstore dst src fp"],
    "TMOV": ["dst src", "dst src fp <grp_axis>", "dst src pre_quant_scalar"],
    "TMOV_FP": ["pto.tmov dst src fp"],
    "TEXTRACT TINSERT": [
        "dst src",
        "dst src index_row index_col",
        "dst src fp index_row index_col",
        "dst src pre_quant_scalar index_row index_col",
    ],
    "TEXTRACT_FP": ["pto.textract dst src fp index_row index_col"],
    "TINSERT_FP": ["pto.tinsert dst src fp index_row index_col"],
    "TMATMUL TGEMV": ["dst lhs rhs"],
    "TMATMUL_ACC": ["pto.tmatmul.acc dst acc_in lhs rhs", "pto.tmatmul.acc dst=acc_in lhs rhs"],
    "TGEMV_ACC": ["pto.tgemv.acc dst acc_in lhs rhs"],
    "TMATMUL_BIAS": ["pto.tmatmul.bias dst lhs rhs bias"],
    "TGEMV_BIAS": ["pto.tgemv.bias dst lhs rhs bias"],
    **{
        f"{name.upper()}_MX": [
            f"pto.{name}.mx dst lhs lhs_scale rhs rhs_scale",
            f"pto.{name}.mx.acc dst acc_in lhs lhs_scale rhs rhs_scale",
            f"pto.{name}.mx.bias dst lhs lhs_scale rhs rhs_scale bias",
        ]
        for name in ("tmatmul", "tgemv")
    },
    "TPRINT": ["src", "src tmp"],
}
_OF_THE_ELEMENT_TYPE = ("scalar", "slope", "start")
_NUMBERS: dict[str, Type] = {
    **dict.fromkeys(("index_row", "index_col", "block_len", "diagonal"), INT),
    "is_binary": ScalarType(elements.i1),
    "deq_scale": ScalarType(elements.f32),
    "pre_quant_scalar": LONG,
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
_AS_IF_LEFT_OUT = ("DEFAULT", "Unspecified", "NoRelu", "AtomicNone")


class Overload(NamedTuple):
    op: str
    roles: list[str]
    settings: list[str]

    def takes(self, operands: list[Value], numbers: list[Value]) -> bool:
        has_room = len(operands) == len(self.roles) and len(numbers) <= len(self.settings)
        return has_room and all(map(_fits, self.roles, operands))


def _overload(name: str, text: str) -> Overload:
    words = text.split()
    op = words.pop(0) if "." in words[0] else f"pto.{name.lower()}"
    return Overload(op, [w for w in words if w[0] != "<"], [w.strip("<>") for w in words if w[0] == "<"])


OVERLOADS = {
    name: [_overload(name, text) for text in texts]
    for calls, texts in _TABLE.items()
    for name in calls.split()
}


def _call(name: str, cx: Lowering, written: tuple[Entity, ...], given: list[Value]) -> Value:
    events = [argument for argument in given if _is_a(argument, "Event")]
    rest = [each for each in (*written, *given) if isinstance(each, Value) and each not in events]
    enumerators = [each for each in rest if isinstance(each.type, Enumeration)]
    numbers = [each for each in rest if each in written and each not in enumerators]
    operands = [each for each in given if each in rest and each not in enumerators and not _is_null(each)]
    chosen = next((overload for overload in OVERLOADS[name] if overload.takes(operands, numbers)), None)
    if chosen is None:
        types = ", ".join(str(_descriptor(argument).type) for argument in given)
        known = " and ".join(f"{name}({', '.join(overload.roles)})" for overload in OVERLOADS[name])
        raise OutsideSubset(f"ptodbg knows no {name} that takes ({types})", f"It knows {known}.", whole=True)
    op, roles, settings = chosen

    attributes = dict(_DEFAULTS.get(name, {})) if len(roles) == 2 else {}
    for key, value in [*zip(settings, numbers, strict=False), *(("", each) for each in enumerators)]:
        attributes.update(_options(cx, key or str(value.type), value))
    op += attributes.pop("suffix", "")
    clauses = _clauses(cx, list(zip(roles, operands, strict=True)), attributes)
    _wait_for(cx, events)
    if "excuted" in roles:
        _merge_lists(cx, clauses, attributes, operands[1])
    else:
        cx.out.emit(op, clauses=clauses, attributes=attributes)
    return Object(cx.library.own("pto").own("RecordEvent"), {})


def _wait_for(cx: Lowering, events: list[Value]) -> None:
    for event in events:
        expressions.apply(cx, expressions.member(cx, event, "Wait"), [])


def _tsync(cx: Lowering, written: tuple[Entity, ...], events: list[Value]) -> Value:
    if written:
        expressions.apply(cx, names.with_arguments(cx, cx.library.own("pto").own("__barrier"), written), [])
    _wait_for(cx, events)
    return Constant(VOID, None)


def _is_a(value: Value, name: str) -> bool:
    return isinstance(value.type, Class) and value.type.name == name


def _is_null(value: Value) -> bool:
    return isinstance(value, Constant) and isinstance(value.type, PointerTo)


def _descriptor(value: Value) -> Value:
    """The tile or view in a Tile or a GlobalTensor."""
    value = value.target if isinstance(value, Address) else value
    return value.members.get("_", value) if isinstance(value, Object) else value


def _fits(role: str, argument: Value) -> bool:
    if role in _NUMBERS or role in _OF_THE_ELEMENT_TYPE:
        return scalars.is_arithmetic(argument.type)
    if role in _ARRAYS:
        return isinstance(argument.type, PointerTo)
    if role == "excuted":
        return _is_a(argument, "MrgSortExecutedNumList")
    type = _descriptor(argument).type
    if not isinstance(type, TileType | ViewType) or isinstance(argument, Address) != role.startswith("&"):
        return False
    # This is what tells the MX multiplications that accumulate from those that add a bias.
    return role != "acc_in" or type.space is not Space.L0A


def _options(cx: Lowering, key: str, value: Value) -> Iterator[tuple[str, Item]]:
    """The attributes that an enumerator, or the number for a setting, stands for."""
    if not isinstance(value := cx.out.load(value), Constant):
        raise OutsideSubset(
            f"a {key} that only the run decides", "Make it constexpr, or a template argument."
        )
    word = str(value)
    if word in _AS_IF_LEFT_OUT or (key, value.value) == ("need_set_ctrl", 1):
        return
    if key == "TFillPadMode":
        yield "suffix", "" if word == "Normal" else f"_{word.lower()}"
    elif key == "MxQuantAlg" and word != "Hif4":
        yield "quant_type", "MXFP8" if "Fp8" in word else "MXFP4_E2M1"
        yield "quant_scale_alg", word.partition("Mx")[0]
    elif key == "grp_axis":
        yield key, f"axis{word}"
    elif key == "HistByte" or not isinstance(value.type, Enumeration):
        yield _OPTIONS.get(key, key), value.value
    else:
        word = re.sub("^(CAST|GATHER|SCATTER)_", "", word) if word.isupper() else snake_case(word)
        yield _OPTIONS.get(key, snake_case(key)), word


def _clauses(cx: Lowering, arguments: list[tuple[str, Value]], attributes: dict[str, Item]) -> list[Clause]:
    descriptors = {role: _descriptor(argument) for role, argument in arguments}
    source: Any = descriptors.get("src", descriptors[arguments[0][0]]).type
    named: dict[str, list[Item]] = {}
    for roles, argument in arguments:
        if roles == "is_binary":
            attributes.update(_options(cx, roles, argument))
        elif roles in _ARRAYS:
            for n in range(_ARRAYS[roles]):
                named[f"{roles}{n}"] = [tiles.item(cx, objects.at_address(cx, argument, Constant(LONG, n)))]
        elif roles != "excuted":
            type = ScalarType(source.element) if roles in _OF_THE_ELEMENT_TYPE else _NUMBERS.get(roles)
            item = tiles.item(cx, objects.convert(cx, argument, type) if type else _descriptor(argument))
            for role in roles.lstrip("&").split("="):
                named.setdefault(role, []).append(item)
    if list(named)[1:] == ["scalar", "src"]:  # The order alone makes it scalar / src.
        named["ins"] = named.pop("scalar") + named.pop("src")
    return [Clause(role, items) for role, items in named.items()]


def _merge_lists(cx: Lowering, clauses: list[Clause], attributes: dict[str, Item], counts: Value) -> None:
    """The instruction takes tmp after the lists, and gives its counts as a vector."""
    dst, tmp, sources = clauses
    vector = cx.out.compute("tensor.empty", TensorType(elements.u16, (4,))).variable
    clauses = [dst, Clause("srcs", sources.items + tmp.items), Clause("excuted", [vector])]
    cx.out.emit("pto.tmrgsort", clauses=clauses, attributes=attributes)
    for position, field in enumerate(objects.leaves(counts) if attributes.get("exhausted") else ()):
        cx.out.store(field, cx.out.compute("tensor.extract", field.type, vector, Constant(LONG, position)))


INTRINSICS = {
    **{name: Builtin(partial(_call, name)) for name in OVERLOADS},
    **dict.fromkeys(("TSYNC", "WaitAllEvents"), Builtin(_tsync)),
}
