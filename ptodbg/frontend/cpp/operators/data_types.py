"""The numbers by which the build passes a tensor's data type and format."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ptodbg.frontend.cpp.operators.scanning import without_comments
from ptodbg.program.source import Source

DATA_TYPES = {
    "DT_FLOAT": (0, "float"),
    "DT_FLOAT16": (1, "half"),
    "DT_INT8": (2, "int8_t"),
    "DT_INT32": (3, "int32_t"),
    "DT_UINT8": (4, "uint8_t"),
    "DT_INT16": (6, "int16_t"),
    "DT_UINT16": (7, "uint16_t"),
    "DT_UINT32": (8, "uint32_t"),
    "DT_INT64": (9, "int64_t"),
    "DT_UINT64": (10, "uint64_t"),
    "DT_DOUBLE": (11, "double"),
    "DT_BOOL": (12, "bool"),
    "DT_COMPLEX64": (16, "complex64"),
    "DT_BF16": (27, "bfloat16_t"),
    "DT_INT4": (29, "int4b_t"),
    "DT_COMPLEX32": (33, "complex32"),
    "DT_HIFLOAT8": (34, "hifloat8_t"),
    "DT_FLOAT8_E5M2": (35, "fp8_e5m2_t"),
    "DT_FLOAT8_E4M3FN": (36, "fp8_e4m3fn_t"),
    "DT_FLOAT8_E8M0": (37, "fp8_e8m0_t"),
    "DT_FLOAT4_E2M1": (40, "fp4x2_e2m1_t"),
    "DT_FLOAT4_E1M2": (41, "fp4x2_e1m2_t"),
}
"""The graph engine's number for each, and its type in a kernel."""
_TYPELESS = (
    "STRING=13 DUAL_SUB_INT8=14 DUAL_SUB_UINT8=15 COMPLEX128=17 QINT8=18 QINT16=19 QINT32=20 QUINT8=21 "
    "QUINT16=22 RESOURCE=23 STRING_REF=24 DUAL=25 VARIANT=26 UNDEFINED=28 UINT1=30 INT2=31 UINT2=32 "
    "FLOAT6_E3M2=38 FLOAT6_E2M3=39 MAX=42"
)
_FORMATS = (
    "NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0 "
    "FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN "
    "FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK HASHTABLE_LOOKUP_LOOKUPS "
    "HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE HASHTABLE_LOOKUP_OUTPUT HASHTABLE_LOOKUP_HITS C1HWNCoC0 MD "
    "NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE "
    "FRACTAL_ZN_LSTM FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS FRACTAL_ZN_RNN NYUV NYUV_A NCL"
)
"""In the order of their numbers."""
NUMBERS = {
    **{name: str(number) for name, (number, _) in DATA_TYPES.items()},
    **{f"DT_{name}": number for name, number in re.findall(r"(\w+)=(\d+)", _TYPELESS)},
    **{f"FORMAT_{name}": str(number) for number, name in enumerate(_FORMATS.split())},
    "FORMAT_MAX": "255",
}
TYPES_FROM_IDS = " ".join(
    f"template <> struct TypeFromId<{id}> {{ using type = {type}; }};" for id, type in DATA_TYPES.values()
)
_RENUMBERED = "FLOAT FLOAT16 INT8 INT32 UINT8 INT16 UINT16 INT64 UINT32 UINT64 BOOL DOUBLE"
"""The enumeration leaves no gap at 5, and has these in another order."""
_LATER_FORMATS = ["FRACTAL_Z_WINO", "C1HWC0", *(f"FRACTAL_NZ_C0_{c0}" for c0 in (16, 32, 2, 4, 8)), "MAX"]
_OF_THE_BUILD = re.compile(r"\b(ORIG_DTYPE_|TILING_KEY_|GET_TILING_DATA|ASCENDC_TPL_)")
_OF_A_PROGRAM = re.compile(r"<\s*<\s*<|\bmain\s*\(|\bDT_[A-Z\d_]+\s*=[^=]")


def is_compiled_directly(sources: Sequence[Source]) -> bool:
    """With its host code, and not by an operator's build. `DT_*` and `FORMAT_*` are then enumerators."""
    text = "\n".join(without_comments(each.text) for each in sources)
    is_program = sources[0].name.endswith(".asc") or _OF_A_PROGRAM.search(text)
    return bool(is_program) and not _OF_THE_BUILD.search(text)


def enumerations() -> str:
    first = [f"DT_{name}" for name in _RENUMBERED.split()]
    rest = sorted((int(n), name) for name, n in NUMBERS.items() if name[:3] == "DT_" and name not in first)
    types = ", ".join([*first, *(name for _, name in rest)])
    formats = ", ".join(f"FORMAT_{name}" for name in (*_FORMATS.split(), *_LATER_FORMATS))
    return f"namespace AscendC {{ enum DataType {{ {types} }}; enum Format {{ {formats} }}; }}"


def counterparts(given: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The build passes each tensor's type twice: as `DTYPE_X=half` and as `ORIG_DTYPE_X=DT_FLOAT16`."""
    for macro, value in given.items():
        for name, (number, type) in DATA_TYPES.items():
            if macro.startswith("DTYPE_") and value == type:
                yield f"ORIG_{macro}", name
            elif macro.startswith("ORIG_DTYPE_") and value in (name, str(number)):
                yield macro.removeprefix("ORIG_"), type
