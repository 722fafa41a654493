"""The C API's casts of registers: `asc_float2half_rn_sat_v2` rounds, saturates and fills the odd lanes."""

from __future__ import annotations

from itertools import product

from ptodbg.isa.define.declarations import declare

_TYPES = {
    "half": "half",
    "float": "float",
    "hif8": "hifloat8_t",
    "e4m3": "fp8_e4m3fn_t",
    "e5m2": "fp8_e5m2_t",
}
_TYPES |= {"e1m2x2": "fp4x2_e1m2_t", "e2m1x2": "fp4x2_e2m1_t"}
_ROUNDINGS = {"R": "_rn", "A": "_rna", "F": "_rd", "C": "_ru", "Z": "_rz", "O": "_ro", "H": "_rh"}
_PARTS = {1: [""], 2: ["EVEN", "ODD"], 4: ["P0", "P1", "P2", "P3"]}
_ALL = "RAFCZ"
_FORMS = {
    ("", False, 2): "bfloat16>float half>float hif8>half int16>float int16>int32 int16>uint32 int32>int64 "
    "int8>half int8>int16 uint16>uint32 uint8>half uint8>uint16",
    (
        "",
        False,
        4,
    ): "e1m2x2>bfloat16 e2m1x2>bfloat16 e4m3>float e5m2>float hif8>float int8>int32 uint8>uint32",
    ("", True, 2): "int16>uint8 int32>int16 int32>uint16 int64>int32 uint16>uint8 uint32>int16 uint32>uint16",
    ("", True, 4): "int32>uint8 uint32>uint8",
    (_ALL, False, 1): "half>bfloat16 int16>half int32>float",
    (_ALL, False, 2): "half>int32 int64>float",
    (_ALL, False, 4): "bfloat16>e1m2x2 bfloat16>e2m1x2",
    (_ALL, True, 1): "float>int32 half>int16",
    (_ALL, True, 2): "bfloat16>int32 float>bfloat16 float>int16 float>int64 half>int8 half>uint8",
    (_ALL + "O", True, 2): "float>half",
    ("AH", True, 2): "half>hif8",
    ("AH", True, 4): "float>hif8",
    ("R", True, 4): "float>e4m3 float>e5m2",
}
"""By their roundings, whether they may saturate, and how many parts a register has."""

for (_letters, _may_saturate, _count), _pairs in _FORMS.items():
    _variants = product(
        _letters or [""], ["_sat", ""] if _may_saturate else [""], enumerate(_PARTS[_count], 1)
    )
    for _pair, (_letter, _sat, (_number, _part)) in product(_pairs.split(), _variants):
        _source, _to = (_TYPES.get(each, f"{each}_t") for each in _pair.split(">"))
        _name = (
            _pair.replace(">", "2")
            + _ROUNDINGS.get(_letter, "")
            + _sat
            + (f"_v{_number}" if _number > 1 else "")
        )
        _options = [f"ROUND_{_letter}"] if _letter else []
        _options += ["RS_ENABLE" if _sat else "RS_DISABLE"] if _may_saturate else []
        _options += [f"PART_{_part}"] if _part else []
        declare(
            "",
            f"void asc_{_name}(__Reg<{_to}>& dst, const __Reg<{_source}>& src, vector_bool mask) "
            f"{{ vcvt(dst, src, mask, {', '.join(_options)}, MODE_ZEROING); }}",
        )
