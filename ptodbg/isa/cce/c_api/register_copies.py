"""The C API's loads and stores of a5's registers. The name gives the distribution, and the type its width."""

from __future__ import annotations

from ptodbg.isa.cce.c_api.registers import as_reg_call
from ptodbg.isa.define.declarations import declare

_LOADS = {
    "": "NORM",
    "_brc": "BRC_B8 BRC_B16 BRC_B32",
    "_brc_elem": "BRC_B8 BRC_B16 BRC_B32",
    "_brc_datablock": "BLK",
    "_brc_elem2datablock": "E2B_B16 E2B_B16 E2B_B32",
    "_upsample": "US_B8 US_B16",
    "_downsample": "DS_B8 DS_B16",
    "_unpack": "UNPACK_B8 UNPACK_B16 UNPACK_B32",
    "_unpack4": "UNPACK4_B8",
}
_STORES = {"": "NORM", "_pack": "PACK_B16 PACK_B16 PACK_B32 PACK_B64", "_pack_quarter": "PACK4_B32"}
_UPDATES = "PostLiteral::POST_MODE_UPDATE"


def _by_width(kind: str, names: str) -> str:
    """The names are for elements of 1, 2, 4 and 8 bytes. The last also serves any that are wider."""
    *narrow, widest = (f"{kind}Dist::DIST_{name}" for name in names.split())
    return "".join(f"sizeof(T) == {1 << n} ? {name} : " for n, name in enumerate(narrow)) + widest


def _plain_and_updating(name: str, parameters: str, call: str, dist: str, operands: str) -> None:
    """`@` is the pointer's reference, which only the second form has."""
    as_reg_call(name, parameters.replace("@", ""), f"{call}<T, {dist}>({operands})")
    as_reg_call(
        f"{name}_postupdate", parameters.replace("@", "&"), f"{call}<T, {_UPDATES}, {dist}>({operands})"
    )


for _suffix, _names in _LOADS.items():
    _parameters, _dist = "__Vector<T>& dst, __ubuf__ __as<T>*@ src, A... at", _by_width("Load", _names)
    _plain_and_updating(f"loadalign{_suffix}", _parameters, "LoadAlign", _dist, "dst, src, at...")
for _suffix, _names in _STORES.items():
    _parameters, _dist = (
        "__ubuf__ __as<T>*@ dst, const __Vector<T>& src, A... rest",
        _by_width("Store", _names),
    )
    _plain_and_updating(f"storealign{_suffix}", _parameters, "StoreAlign", _dist, "dst, src, rest...")
_plain_and_updating(
    "loadalign_deintlv",
    "__Vector<T>& even, __Vector<T>& odd, __ubuf__ __as<T>*@ src, A... at",
    "LoadAlign",
    _by_width("Load", "DINTLV_B8 DINTLV_B16 DINTLV_B32"),
    "even, odd, src, at...",
)
_plain_and_updating(
    "storealign_1st",
    "__ubuf__ __as<T>*@ dst, const __Vector<T>& src, A... at",
    "StoreAlign",
    _by_width("Store", "FIRST_ELEMENT_B8 FIRST_ELEMENT_B16 FIRST_ELEMENT_B32"),
    "dst, src, at..., CreateMask<T>()",
)
as_reg_call(
    "storealign_intlv",
    "__ubuf__ __as<T>* dst, const __Vector<T>& even, const __Vector<T>& odd, A... at",
    f"StoreAlign<T, {_by_width('Store', 'INTLV_B8 INTLV_B16 INTLV_B32')}>"
    "(dst, even, odd, at..., CreateMask<T>())",
)
_plain_and_updating(
    "loadalign",
    "vector_bool& dst, __ubuf__ T*@ src, A... at",
    "LoadAlign",
    "MaskDist::DIST_NORM",
    "dst, src, at...",
)
_plain_and_updating(
    "storealign",
    "__ubuf__ T*@ dst, vector_bool src, A... at",
    "StoreAlign",
    "MaskDist::DIST_NORM",
    "dst, src, at...",
)

for _name, _parameters, _call in (
    ("load", "__Vector<T>& dst, __ubuf__ __as<T>* src", "Load(dst, src)"),
    ("store", "__ubuf__ __as<T>* dst, const __Vector<T>& src, A... count", "Store(dst, src, count...)"),
    ("scatter", "__Vector<T>& src, __ubuf__ __as<T>* dst, A&&... rest", "Scatter(dst, src, rest...)"),
    ("loadunalign_pre", "vector_align& state, __ubuf__ T* src", "LoadUnAlignPre(state, src)"),
    (
        "loadunalign",
        "__Vector<T>& dst, vector_align& state, __ubuf__ __as<T>* src",
        "LoadUnAlign(dst, state, src)",
    ),
    (
        "loadunalign_postupdate",
        "__Vector<T>& dst, vector_align& state, __ubuf__ __as<T>*& src, uint32_t count",
        "LoadUnAlign(dst, state, src, count)",
    ),
):
    as_reg_call(_name, _parameters, _call)
for _suffix, _pointer in (("", "*"), ("_postupdate", "*&")):  # The first moves only its own copy on.
    as_reg_call(
        f"storeunalign{_suffix}",
        f"__ubuf__ __as<T>{_pointer} dst, vector_align& state, const __Vector<T>& src, uint32_t count",
        "StoreUnAlign(dst, src, state, count)",
    )
as_reg_call(
    "storeunalign_post",
    "__ubuf__ T* dst, vector_align state, int32_t offset",
    "StoreUnAlignPost<T, PostLiteral::POST_MODE_NORMAL>(dst, state, offset)",
)
as_reg_call(
    "storeunalign_post_postupdate",
    "__ubuf__ T*& dst, vector_align state, int32_t offset",
    "StoreUnAlignPost(dst, state, offset)",
)
declare(
    "",
    """
using vector_align = AscendC::Reg::UnalignReg;
using vector_load_unalign = AscendC::Reg::UnalignReg;
using vector_store_unalign = AscendC::Reg::UnalignReg;
""",
)
