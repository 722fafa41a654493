"""LoadData with its parameters packed as the instruction takes them, in two words."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

_WORDS = {
    "Load2DBitModeParam": (
        {"MStartPosition": 16, "KStartPosition": 16, "MStep": 8, "KStep": 8},
        {"SrcStride": 16, "DstStride": 16},
    ),
    "Load3DBitModeParam": (
        {"KExtension": 16, "MExtension": 16, "KStartPt": 16, "MStartPt": 16},
        {"StrideW": 6, "StrideH": 6, "FilterW": 8, "FilterH": 8, "DilationFilterW": 8, "DilationFilterH": 8}
        | {"FilterSizeW": 1, "FilterSizeH": 1, "Transpose": 1, "FMatrixCtrl": 1, "ChannelSize": 16},
    ),
}
"""The bits of each field, from the lowest."""


def _members(name: str) -> str:
    lines, copies = ["uint64_t config0 = 0, config1 = 0;", f"{name}() {{}}"], ""
    for number, fields in enumerate(_WORDS[name]):
        word, shift = f"config{number}", 0
        lines += [f"void SetConfig{number}(uint64_t bits) {{ {word} = bits; }}"]
        lines += [f"uint64_t GetConfig{number}() const {{ return {word}; }}"]
        for field, bits in fields.items():
            mask, type = f"{(1 << bits) - 1 << shift}ul", "bool" if bits == 1 else "uint16_t"
            placed = f"uint64_t(n) << {shift} & {mask}"
            lines += [
                f"void Set{field}({type} n) {{ {word} = {word} & ~{mask} | {placed}; }}",
                f"{type} Get{field}() const {{ return ({word} & {mask}) >> {shift}; }}",
            ]
            plain = "enTranspose" if field == "Transpose" else field[0].lower() + field[1:]
            copies, shift = f"{copies} Set{field}(p.{plain});", shift + bits
    return "\n    ".join([*lines, f"template <typename P> void __pack(const P& p) {{{copies} }}"])


declare(
    "AscendC",
    f"""
struct Load2DBitModeParam {{
    {_members("Load2DBitModeParam")}
    bool ifTranspose = false;
    Load2DBitModeParam(const LoadData2DParamsV2& p) : ifTranspose(p.ifTranspose) {{ __pack(p); }}
    void SetIfTranspose(bool transposes) {{ ifTranspose = transposes; }}
    bool GetIfTranspose() const {{ return ifTranspose; }}
}};
struct Load3DBitModeParam {{
    {_members("Load3DBitModeParam")}
    template <typename T> Load3DBitModeParam(const LoadData3DParamsV2<T>& p) {{ __pack(p); }}
}};
"""
    + """
template <TPosition at, typename T> const LocalTensor<T>& __placed(const LocalTensor<T>& tensor) {
    _Assert(_MemoryAt(TPosition(tensor.GetPosition())) == _MemoryAt(at));
    return tensor;
}
template <TPosition to, TPosition from, typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& p) {
    LoadData(__placed<to>(dst), __placed<from>(src), LoadData2DParamsV2(p.GetMStartPosition(),
        p.GetKStartPosition(), p.GetMStep(), p.GetKStep(), int16_t(p.GetSrcStride()), p.GetDstStride(),
        p.ifTranspose, 0));
}
template <TPosition to, TPosition from, typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& p) {
    _LoadData(__placed<to>(dst)._, __placed<from>(src)._, __Unfolding(p.GetChannelSize(), p.GetKExtension(),
        p.GetMExtension(), p.GetKStartPt(), p.GetMStartPt(), p.GetStrideW(), p.GetStrideH(), p.GetFilterW(),
        p.GetFilterH(), p.GetDilationFilterW(), p.GetDilationFilterH(), p.GetFilterSizeW(),
        p.GetFilterSizeH(), p.GetTranspose(), p.GetFMatrixCtrl(), true));
}
""",
)
