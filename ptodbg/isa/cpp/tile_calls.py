"""PTO's `TXXX(…)` calls, each of which is a tile instruction with its operands in another order."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare, declare_tile_call

_TWO_CORNERS = ("index_row0", "index_col0", "index_row1", "index_col1")
_TABLE = {
    "TABS TNEG TNOT TRELU TEXP TLOG TSQRT TRECIP TPAIRREDUCESUM TPREFETCH TRESHAPE TROWEXPAND TCOLEXPAND "
    "TCOLPROD TCOLMAX TCOLMIN TFILLPAD TFILLPAD_INPLACE TFILLPAD_EXPAND TGET_SCALE_ADDR": ["dst src"],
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
    "TADDS TSUBS TMULS TMAXS TMINS TANDS TORS TSHLS TSHRS TFMODS TAXPY": ["dst src scalar"],
    "TCMPS": ["dst src scalar", "dst src holder"],
    "TXORS TREMS TPOWS": ["dst src scalar tmp"],
    "TADDSC TSUBSC": ["dst src0 scalar src1"],
    "TDIVS": ["dst src scalar", "dst scalar src"],
    "TLRELU": ["dst src slope"],
    "TPOW": ["dst base exp tmp"],
    "TEXPANDS": ["dst scalar", "pto.texpands.conv ~dst scalar"],
    "TSEL": ["dst mask src0 src1 tmp"],
    "TSELS": ["dst mask src tmp scalar"],
    "TRSQRT": ["dst src", "dst src tmp"],
    "TCVT": ["dst src <need_set_ctrl>", "dst src tmp <need_set_ctrl>"],
    "TROWSUM TROWPROD TROWMAX TROWMIN": ["dst src tmp"],
    "TTRANS": ["dst src tmp", "pto.ttrans.conv ~dst ~src tmp"],
    "TCOLSUM": ["dst src", "dst src tmp is_binary"],
    "TROWARGMAX TROWARGMIN TCOLARGMAX TCOLARGMIN": ["dst src tmp", "value dst src tmp"],
    "TPARTARGMAX TPARTARGMIN": ["dst src0 src1 dst_idx src0_idx src1_idx"],
    "TCONCAT": [
        "dst src0 src1",
        "pto.tconcatidx dst src0 src1 src0_idx src1_idx",
        "pto.tconcatidx dst src0 src1 dst_idx src0_idx src1_idx",
    ],
    "TINTERLEAVE": ["dst1 dst0 src1 src0"],
    "TDEINTERLEAVE": ["dst1 dst0 src1 src0", "dst1 dst0 src"],
    "TGATHER": ["dst src", "dst src indices tmp", "pto.tgather.rows dst src k_values cdst tmp first"],
    "TGATHERB": ["dst src offsets"],
    "TSCATTER": ["dst src", "dst src indexes"],
    "MGATHER": ["dst mem idx", "dst mem idx scratch"],
    "MSCATTER": ["mem src idx"],
    "TSORT32": ["dst src idx", "dst src idx tmp"],
    "TMRGSORT": [
        "dst src block_len",
        *(f"dst excuted tmp srcs0 srcs1 {more} <exhausted>" for more in ("", "srcs2", "srcs2 srcs3")),
    ],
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
    "TLOAD": ["dst src", "pto.tload.scales dst ~src", "pto.tload.conv ~dst ~src"],
    "TSTORE": [
        "dst src",
        "dst src pre_quant_scalar",
        "pto.tstore.conv ~dst src",
        "pto.tstore.conv ~dst src pre_quant_scalar",
    ],
    "TSTORE_FP": ["pto.tstore dst src fp", "pto.tstore.conv ~dst src fp"],
    "TMOV": ["dst src", "dst src fp <grp_axis>", "dst src pre_quant_scalar", "pto.textract.conv dst ~src"],
    "TSUBVIEW": ["dst src index_row index_col"],
    "TMOV_FP": ["pto.tmov dst src fp"],
    "TEXTRACT TINSERT": [
        "dst src",
        "dst src index_row index_col",
        "dst src fp index_row index_col",
        "dst src pre_quant_scalar index_row index_col",
    ],
    "TEXTRACT": [
        "pto.textract.conv dst ~src",
        "pto.textract.conv dst ~src index_row index_col",
        *(" ".join(["pto.textract.two dst0 dst1 src", *_TWO_CORNERS[:given]]) for given in range(5)),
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

for _names, _forms in _TABLE.items():
    for _name in _names.split():
        declare_tile_call(_name, *_forms)

declare(
    "pto",
    """
template <typename T, typename Address> void TASSIGN(T& object, Address address) { object.__assign(address); }
template <size_t Address, typename T> void TASSIGN(T& tile) { tile.__assign(Address); }
template <typename T, typename Address> void TASSIGN_IMPL(T& object, Address at) { object.__assign(at); }
template <typename T> uint64_t GetScaleAddr(T* operand) { return (uint64_t)operand >> 4; }
using TRandomKey = uint32_t[2];
using TRandomCounter = uint32_t[4];
struct MrgSortExecutedNumList { uint16_t mrgSortList0, mrgSortList1, mrgSortList2, mrgSortList3; };
""",
)
