"""The cube's half of the C API. Each call is another spelling of a basic one."""

from __future__ import annotations

import re

from ptodbg.isa.define.declarations import declare


def _with_sync_forms(text: str) -> None:
    """`X_sync` is `X`, and then a barrier on every pipe."""
    declare("", text)
    for name in dict.fromkeys(re.findall(r"void (asc_\w+)\(", text)):
        body = f"{name}(operands...); pipe_barrier(PIPE_ALL);"
        declare("", f"template <typename... A> void {name}_sync(A... operands) {{ {body} }}")


declare(
    "",
    """
void asc_enable_hf32() { AscendC::SetHF32Mode(true); }
void asc_set_fp32_mode() { AscendC::SetHF32Mode(false); }
void asc_enable_hf32_trans(uint32_t mode) { AscendC::SetHF32TransMode(mode != 0); }
void asc_enable_hif8() { AscendC::_SetHiF8Mode(true); }
void asc_enable_fp8() { AscendC::_SetHiF8Mode(false); }
void asc_set_mmad_direction_n() { AscendC::SetMMLayoutTransform(true); }
void asc_set_mmad_direction_m() { AscendC::SetMMLayoutTransform(false); }

void asc_set_gm2l1_nz_para(uint64_t config) { __op("pto.set_mte2_nz_para", config); }
void asc_set_gm2l1_loop_size(uint64_t inner, uint64_t outer) {
    __op("pto.set_loop_size_outtol1", inner | outer << 21);
}
void asc_set_gm2l1_loop1_stride(uint64_t src, uint64_t dst) {
    __op("pto.set_loop1_stride_outtol1", src | dst << 40);
}
void asc_set_gm2l1_loop2_stride(uint64_t src, uint64_t dst) {
    __op("pto.set_loop2_stride_outtol1", src | dst << 40);
}

void asc_set_l0c2gm_nz2nd(uint64_t count, uint64_t srcStride, uint64_t dstStride) {
    AscendC::SetFixpipeNz2ndFlag(count, srcStride, dstStride);
}
void asc_set_l0c_copy_params(uint16_t count, uint16_t srcStride, uint16_t dstStride) {
    AscendC::SetFixpipeNz2ndFlag(count, srcStride, dstStride);
}
void asc_set_l0c_copy_prequant(uint64_t config) { AscendC::SetFixpipePreQuantFlag(config); }
void asc_set_l0c2gm_channel_para(uint64_t config) { AscendC::_SetChannelPara(config >> 48); }
void asc_set_l0c2gm_config(uint64_t reluPre, uint64_t quantPre, bool clearsUnitFlags) {
    AscendC::_SetFixPipeConfig((__fbuf__ uint64_t*)(quantPre * 128), clearsUnitFlags);
}
enum QuantMode_post { NoConv };

union asc_fill_value_config {
    uint64_t config = 0;
    struct { uint64_t repeat : 15, reserved1 : 1, blk_num : 15, reserved2 : 1, dst_gap : 15; };
};
template <typename D, typename V> void __fill(D* dst, V value, const asc_fill_value_config& runs) {
    using Params = AscendC::InitConstValueParams<V>;
    AscendC::_Fill(dst, Params(runs.repeat, runs.blk_num, runs.dst_gap, value));
}
template <typename D, typename S> void __drain(D* dst, S* src, const AscendC::__Drain& drain, bool hasMore) {
    if (hasMore) __unmodelled("clipping, or the stages of the fixpipe that follow its first ReLU");
    AscendC::_Fixpipe(dst, src, drain);
}
""",
)

_with_sync_forms(
    """
template <typename D, typename S> void asc_copy_gm2l1(D* dst, S* src, uint32_t size) {
    AscendC::_DataCopy(dst, src, AscendC::DataCopyParams(1, size / 32));
}
template <typename D, typename S>
void asc_copy_gm2l1(D* dst, S* src, uint16_t a, uint16_t b, uint16_t srcStep, uint16_t dstGap) {
    if constexpr (std::is_same_v<S, __gm__ void>) {
        AscendC::_DataCopy(dst, src, AscendC::DataCopyParams(a, b, srcStep, dstGap));
    } else AscendC::_LoadData(dst, src, AscendC::LoadData2DParams(a, b, srcStep, 0, dstGap, false, 0));
}
template <typename D, typename S> void asc_copy_gm2l1(D* dst, S* src,
    uint32_t bursts, uint32_t blocks, uint8_t padMode, uint64_t srcStride, uint32_t dstStride) {
    if (padMode) __unmodelled("the channel padding of asc_copy_gm2l1");
    __op("pto.copy_gm_to_cbuf", "src=", src, "dst=", dst, "n_burst=", bursts, "len_burst=", blocks * 32,
        "src_stride=", srcStride * 32, "dst_stride=", dstStride * 32);
}
template <typename D, typename S> void asc_copy_gm2l1_align(D* dst, S* src, uint32_t bursts, uint32_t bytes,
    uint8_t left, uint8_t right, bool takesPadValue, uint8_t cache, uint64_t srcStride, uint32_t dstStride) {
    if (left || right || (takesPadValue && bytes % 32)) __unmodelled("the padding of asc_copy_gm2l1_align");
    __op("pto.copy_gm_to_cbuf", "src=", src, "dst=", dst, "n_burst=", bursts, "len_burst=", bytes,
        "src_stride=", srcStride, "dst_stride=", dstStride);
}
template <typename D, typename S> void asc_copy_gm2l1_nd2nz(D* dst, S* src, uint16_t count, uint16_t n,
    uint16_t d, uint16_t srcMatrix, uint16_t srcRow, uint16_t dstStrip, uint16_t dstRow, uint16_t dstMatrix) {
    AscendC::_DataCopy(
        dst, src, AscendC::Nd2NzParams(count, n, d, srcMatrix, srcRow, dstStrip, dstRow, dstMatrix));
}
template <typename S> void asc_copy_l12bt(uint64_t dst, S* src,
    uint16_t converts, uint16_t bursts, uint16_t length, uint16_t srcGap, uint16_t dstGap) {
    AscendC::DataCopyParams params(bursts, length, srcGap, dstGap);
    if constexpr (std::is_same_v<S, __cbuf__ int32_t>) {
        AscendC::_DataCopy((__biasbuf__ int32_t*)dst, src, params);
    } else if constexpr (std::is_same_v<S, __cbuf__ bfloat16_t>) {
        AscendC::_DataCopy((__biasbuf__ float*)dst, src, params);
    } else if (converts) AscendC::_DataCopy((__biasbuf__ float*)dst, (__cbuf__ half*)src, params);
    else AscendC::_DataCopy((__biasbuf__ float*)dst, (__cbuf__ float*)src, params);
}
template <typename S> void asc_copy_l12bt(uint64_t dst, S* src, uint32_t size) {
    asc_copy_l12bt(dst, src, 0, 1, size / 32, 0, 0);
}
template <typename D, typename S>
void asc_copy_l12fb(D* dst, S* src, uint16_t bursts, uint16_t length, uint16_t srcGap, uint16_t dstGap) {
    AscendC::DataCopyParams params(bursts, length, srcGap, dstGap);
    AscendC::_DataCopy((__fbuf__ uint64_t*)dst, (__cbuf__ uint64_t*)src, params);
}
template <typename D, typename S> void asc_copy_l12fb(D* dst, S* src, uint32_t size) {
    asc_copy_l12fb(dst, src, 1, size / 32, 0, 0);
}
template <typename D, typename S>
void asc_copy_ub2l1(D* dst, S* src, uint16_t bursts, uint16_t blocks, uint16_t srcGap, uint16_t dstGap) {
    AscendC::_DataCopy(dst, src, AscendC::DataCopyParams(bursts, blocks, srcGap, dstGap));
}
template <typename D, typename S> void asc_copy_ub2l1(D* dst, S* src, uint32_t size) {
    asc_copy_ub2l1(dst, src, 1, size / 32, 0, 0);
}
template <typename D, typename S>
void asc_copy_l12gm(D* dst, S* src, uint16_t bursts, uint16_t blocks, uint16_t srcGap, uint16_t dstGap) {
    AscendC::_DataCopy(dst, src, AscendC::DataCopyParams(bursts, blocks, srcGap, dstGap));
}
template <typename D, typename S> void asc_copy_l12ub(
    D* dst, S* src, bool subBlock, uint16_t bursts, uint16_t blocks, uint16_t srcGap, uint16_t dstGap) {
    AscendC::_DataCopyL1ToUB(dst, src, subBlock, bursts, blocks, srcGap, dstGap);
}
template <typename D, typename S> void asc_copy_l0c2ub(D* dst, S* src, uint16_t n, uint16_t m,
    uint32_t dstStride, uint16_t srcStride, uint8_t dual, bool subBlock, uint8_t clip, uint8_t unitFlag,
    uint64_t quant, uint8_t relu, bool splits, bool toNd, uint64_t quantPost, uint8_t reluPost, bool clipPost,
    uint8_t elementwise, bool antiquant, bool padsC0, bool broadcasts, bool toDn) {
    __drain(dst, src,
        {n, m, srcStride, dstStride, quant, relu, unitFlag, splits, uint8_t(toDn ? 2 : toNd), dual, subBlock},
        clip || quantPost || reluPost || clipPost || elementwise || antiquant || padsC0 || broadcasts);
}
"""
    + "".join(
        f"""
template <typename D, typename S> void asc_copy_gm2l1_{order}(D* dst, S* src, uint64_t lineStride,
    uint8_t cache, uint16_t n, uint32_t d, uint64_t matrixStride, bool smallC0) {{
    __op("pto.copy_gm_to_cbuf_multi_{order}", "src=", src, "dst=", dst, "sid=", 0, "loop1_src_stride=",
        lineStride, "l2_cache_ctrl=", cache, "n_value=", n, "d_value=", d, "loop4_src_stride=", matrixStride,
        "smallc0_en=", smallC0);
}}
"""
        for order in ("nd2nz", "dn2nz")
    )
    + "".join(
        f"""
template <typename D, typename S> void asc_copy_l0c2{memory}(D* dst, S* src, uint16_t n, uint16_t m,
    uint32_t dstStride, uint16_t srcStride, uint8_t unitFlag, uint64_t quant, uint8_t relu, bool splits,
    bool toNd) {{
    __drain(dst, src, {{n, m, srcStride, dstStride, quant, relu, unitFlag, splits, toNd}}, false);
}}
template <typename D, typename S> void asc_copy_l0c2{memory}(D* dst, S* src, uint16_t n, uint16_t m,
    uint32_t dstStride, uint16_t srcStride, uint8_t cache, uint8_t clip, uint8_t unitFlag, uint64_t quant,
    uint8_t relu, bool splits, bool toNd, uint64_t quantPost, uint8_t reluPost, bool clipPost,
    uint8_t elementwise, bool antiquant, bool padsC0, bool broadcasts, bool toDn) {{
    __drain(dst, src, {{n, m, srcStride, dstStride, quant, relu, unitFlag, splits, uint8_t(toDn ? 2 : toNd)}},
        clip || quantPost || reluPost || clipPost || elementwise || antiquant || padsC0 || broadcasts);
}}
"""
        for memory in ("gm", "l1")
    )
    + "".join(
        f"""
template <typename D, typename V> void asc_fill_{memory}(
    D* dst, V value, const asc_fill_value_config& runs) {{
    using Word = std::conditional_t<sizeof(V) == 2, V, uint32_t>;
    __fill(({qualifier} Word*)dst, (Word)value, runs);
}}
"""
        for memory, qualifier in (("l1", "__cbuf__"), ("l0a", "__ca__"), ("l0b", "__cb__"))
    )
)

for _side in "ab":
    _with_sync_forms(
        f"""
template <typename D, typename S>
void asc_copy_gm2l0{_side}(
    D* dst, S* src, uint16_t start, uint8_t times, uint16_t srcStride, uint16_t dstGap) {{
    AscendC::_LoadData(dst, src, AscendC::LoadData2DParams(start, times, srcStride, 0, dstGap, false, 0));
}}
template <typename D, typename S>
void asc_copy_l12l0{_side}(
    D* dst, S* src, uint16_t start, uint8_t times, uint16_t srcStride, uint16_t dstGap) {{
    AscendC::_LoadData(dst, src, AscendC::LoadData2DParams(start, times, srcStride, 0, dstGap, false, 0));
}}
template <typename D, typename S> void asc_copy_l12l0{_side}(D* dst, S* src, uint16_t m, uint16_t k,
    uint8_t mStep, uint8_t kStep, int16_t srcStride, uint16_t dstStride) {{
    AscendC::_LoadData(
        dst, src, AscendC::LoadData2DParamsV2(m, k, mStep, kStep, srcStride, dstStride, false, 0));
}}
template <typename D, typename S> void asc_copy_l12l0{_side}_transpose(D* dst, S* src, uint16_t m, uint16_t k,
    uint8_t mStep, uint8_t kStep, int16_t srcStride, uint16_t dstStride) {{
    AscendC::_LoadData(
        dst, src, AscendC::LoadData2DParamsV2(m, k, mStep, kStep, srcStride, dstStride, true, 0));
}}
template <typename D, typename S> void asc_copy_l12l0{_side}_trans(D* dst, S* src, uint16_t start,
    uint8_t times, uint16_t srcStride, uint16_t dstGap, uint16_t seventh, uint16_t eighth) {{
    using namespace AscendC;
    if constexpr (__is_a2a3) {{
        LoadData2dTransposeParams params(start, times, srcStride, dstGap, eighth, seventh);
        _LoadDataWithTranspose(dst, src, params);
    }} else {{
        LoadData2dTransposeParamsV2 params(start, times, srcStride, dstGap, seventh, eighth);
        _LoadDataWithTranspose(dst, src, params);
    }}
}}
template <typename S> void asc_copy_l12l0{_side}_mx(uint64_t dst, S* src, uint16_t x, uint16_t y,
    uint8_t xStep, uint8_t yStep, uint16_t srcStride, uint16_t dstStride) {{
    AscendC::LoadData2DMxParams params(x, y, xStep, yStep, srcStride, dstStride);
    AscendC::_LoadData((__c{_side}__ uint8_t*)(dst * 16), src, params);
}}
"""
    )

for _name, _call in {
    "asc_mmad": "_Mmad(c, a, b, params)",
    "asc_mmad_mx": "_MmadMx(c, a, b, params)",
    "asc_mmad_s4": "_Mmad(c, (__ca__ int4b_t*)a, (__cb__ int4b_t*)b, params)",
}.items():
    _with_sync_forms(
        f"""
template <typename C, typename A, typename B> void {_name}(C* c, A* a, B* b, uint16_t m, uint16_t k,
    uint16_t n, uint8_t unitFlag, bool alignsKOrDisablesGemv, bool takesBias, bool startsAtZero) {{
    AscendC::MmadParams params(m, n, k, unitFlag, takesBias, startsAtZero);
    if constexpr (__is_a2a3) params.kDirectionAlign = alignsKOrDisablesGemv;
    else params.disableGemv = alignsKOrDisablesGemv;
    AscendC::{_call};
}}
"""
    )
