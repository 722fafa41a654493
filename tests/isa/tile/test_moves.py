import numpy as np
import pytest
from cube_tiles import NZ, ZN, ZZ, acc, bias, left, mat, placed, right, scaling, small
from support import attempt, dps, only_finding, run, tile, valid_part

SRC = np.arange(32 * 64, dtype="f4").reshape(32, 64) - 1000
ACC = acc("32x64xf32")


def tmov(src, dst, attributes="", **more):
    return dps("tmov", {"src": src, **more}, {"dst": dst}, attributes)


def windowed(name, src, dst, row, col, more="", attributes=""):
    return (
        f"%row = arith.constant {row} : index\n%col = arith.constant {col} : index\n"
        f"pto.{name} ins(%src, %row, %col : {src}, index, index {more}) outs(%dst : {dst}) {attributes}\n"
    )


@pytest.mark.parametrize(
    ("src", "dst"),
    [
        (tile("32x64xf32"), tile("32x64xf32")),
        (tile("32x64xf32"), tile("32x64xf32", NZ)),
        (tile("32x64xf32"), tile("32x64xf32", ZN)),
        (tile("32x64xf32", NZ), mat("32x64xf32")),
        (mat("32x64xf32"), left("32x64xf32")),
        (mat("32x64xf32"), right("32x64xf32")),
        (mat("32x64xf16", ZN), left("32x64xf16")),
        (ACC, mat("32x64xf16")),
        (ACC, tile("32x64xf32")),
        (ACC, tile("32x64xf16", "blayout=col_major")),
    ],
)
def test_tmov_keeps_each_element_at_its_index(src, dst):
    assert (valid_part(run(tmov(src, dst), src=SRC)["%dst"]) == SRC).all()


@pytest.mark.parametrize(("src", "dst"), [("f16", bias("1x64xf32")), ("i64", scaling("1x64xi64"))])
def test_tmov_fills_the_tables(src, dst):
    assert (valid_part(run(tmov(tile(f"1x64x{src}", loc="mat"), dst), src=SRC[:1])["%dst"]) == SRC[:1]).all()


@pytest.mark.parametrize(("target", "written"), [("a2a3", 8), ("a5", 5)])
def test_a2a3_copies_whole_blocks(target, written):
    text = tmov(tile("2x16xf32"), tile("2x16xf32", "valid=1x5"))
    assert run(text, target)["%dst"].defined.sum() == written


@pytest.mark.parametrize(
    ("src", "dst"),
    [
        (tile("32x64xf32"), tile("16x16xf32")),
        (tile("32x64xf16", NZ), mat("16x16xf16")),
        (mat("32x64xf16"), left("16x16xf16")),
        (mat("32x64xf16"), right("16x16xf16")),
        (ACC, mat("16x16xf16")),
        (ACC, tile("16x16xf32")),
    ],
)
def test_textract(src, dst):
    debugger = run(windowed("textract", src, dst, 16, 32), src=SRC)
    assert (valid_part(debugger["%dst"]) == SRC[16:, 32:48]).all()


def test_textract_from_l1_starts_on_a_fractal():
    debugger = attempt(windowed("textract", mat("32x64xf16"), left("16x16xf16"), 0, 20), src=SRC)
    assert [finding.kind for finding in debugger.findings] == ["misaligned"]
    assert (valid_part(debugger["%dst"]) == SRC[:16, 16:32]).all()


def test_an_index_known_only_to_the_run_may_go_out_of_bounds():
    text = dps("textract", {"src": tile("32x64xf32"), "i": "index", "j": "index"}, {"dst": tile("8x8xf32")})
    assert only_finding(text, i=0, j=60).kind == "out-of-bounds"


@pytest.mark.parametrize(
    ("src", "dst", "attributes"),
    [
        (tile("16x16xf32"), tile("32x64xf32"), ""),
        (tile("16x16xf16", NZ), mat("32x64xf16"), ""),
        (tile("16x16xf32", NZ), mat("32x64xf32"), "{tinsertMode = #pto<tinsert_mode split2>}"),
        (acc("16x16xf32"), mat("32x64xf16"), ""),
        (acc("16x16xf32"), tile("32x64xf32"), ""),
    ],
)
def test_tinsert(src, dst, attributes):
    expected = SRC.copy()
    expected[16:, 32:48] = small(16, 16)
    debugger = run(windowed("tinsert", src, dst, 16, 32, "", attributes), src=small(16, 16), dst=SRC)
    assert (valid_part(debugger["%dst"]) == expected).all()


def test_the_copy_to_l1_does_not_make_fractals():
    debugger = attempt(tmov(tile("32x64xf16"), mat("32x64xf16")), src=SRC)
    assert [finding.severity for finding in debugger.findings] == ["warning"]
    assert (valid_part(debugger["%dst"])[:, :16].ravel() == SRC.ravel()[:512]).all()


def test_four_bit_numbers_are_paired_along_k():
    codes = np.random.default_rng(0).integers(0, 16, (64, 64), "u1")
    as_bytes = np.zeros((64, 64), "u1")
    as_bytes[:, :32] = codes[:, 0::2] | codes[:, 1::2] << 4
    text = placed("bytes", mat("64x64xui8"), 0) + dps(
        "tmov", {"ub": tile("64x64xui8", NZ)}, {"bytes": mat("64x64xui8")}
    )
    src, dst = mat("64x64x!pto.f4E2M1x2"), right("64x64x!pto.f4E2M1x2")
    text += (
        placed("src", src, 0) + placed("dst", dst, 0) + placed("raw", right("32x64xui8"), 0) + tmov(src, dst)
    )
    assert (valid_part(run(text, ub=as_bytes)["%raw"]) == codes[0::2] | codes[1::2] << 4).all()


HALF = int(np.float32(0.5).view("u4")) | 1 << 46
FP = scaling("1x64xi64")
RELU = "{reluPreMode = #pto<relu_pre_mode normal_relu>}"
BYTES = mat("32x64xi8")


@pytest.mark.parametrize("target", ["a2a3", "a5"])
@pytest.mark.parametrize(
    ("text", "args"),
    [
        (tmov(ACC, BYTES, RELU, scale="i64"), {"scale": HALF}),
        (tmov(ACC, BYTES, RELU, fp=FP), {"fp": np.full((1, 64), HALF)}),
        (windowed("textract", ACC, BYTES, 0, 0, f"fp %fp : {FP}", RELU), {"fp": np.full((1, 64), HALF)}),
        (windowed("tinsert", ACC, BYTES, 0, 0, "pre_quant %scale : i64", RELU), {"scale": HALF}),
    ],
)
def test_scaling_and_relu_out_of_the_accumulator(text, args, target):
    assert (valid_part(run(text, target, src=SRC, **args)["%dst"]) == np.rint(SRC / 2).clip(0, 127)).all()


@pytest.mark.parametrize(
    ("mode", "shape", "expected"), [("split_m", "16x64", SRC[:16]), ("split_n", "32x32", SRC[:, :32])]
)
def test_the_first_vector_core_gets_the_first_half(mode, shape, expected):
    text = tmov(ACC, tile(f"{shape}xf32"), f"{{accToVecMode = #pto<acc_to_vec_mode dual_mode_{mode}>}}")
    assert (valid_part(run(text, src=SRC)["%dst"]) == expected).all()


@pytest.mark.parametrize("axis", [0, 1])
def test_packing_exponents(axis):
    exponents = np.arange(32 * 32).reshape(32, 32).astype("u1")
    fractal = tile("32x32xui8", ZZ, "fractal=32")
    text = tmov(
        tile("32x32xui8"), fractal, f"{{grpAxis = #pto<mx_group_axis axis{axis}>}}", tmp=tile("1x128xui8")
    )
    debugger = run(text, src=exponents, tmp="ones")
    assert (valid_part(debugger["%dst"]) == (exponents if axis else exponents.T)).all()
    assert debugger["%tmp"].defined.all() == (axis == 0)


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        (tmov(tile("32x64xf16", NZ), mat("32x64xf16")), "a2a3", "it moves from"),
        (tmov(mat("32x64xf16"), left("16x64xf16")), "a5", "same shape"),
        (tmov(tile("8x8xf32"), tile("8x8xf32"), RELU), "a5", "src is in L0C"),
        (windowed("textract", mat("32x64xf16"), left("16x16xf16"), 32, 0), "a5", "lie within src"),
        (windowed("textract", ACC, BYTES, 0, 0), "a5", "without scaling, it converts"),
        (windowed("tinsert", ACC, mat("32x64xf32"), 0, 0), "a2a3", "f32 to f16 or bf16"),
    ],
)
def test_operand_rules(text, target, words):
    finding = attempt(text, target).findings[0]
    assert finding.kind == "constraint"
    assert words in finding.message


@pytest.mark.parametrize("suffix", ["s2d", "m2l", "m2r", "m2b", "m2s", "a2v", "v2v"])
def test_the_manuals_names_for_tmov(suffix):
    text = f"%dst = tmov.{suffix} %src : !pto.tile<...> -> !pto.tile<...>"
    assert (valid_part(run(text, src=SRC)["%dst"]) == SRC).all()


def test_the_manuals_tmov_fp_scales_columns():
    text = "%dst = pto.tmov.fp %src, %fp : !pto.tile<...>, !pto.tile<...> -> !pto.tile<...>"
    assert (valid_part(run(text, src=SRC, fp=small(1, 64))["%dst"]) == SRC * small(1, 64)).all()


def test_the_manuals_textract_takes_indices():
    text = "%dst = pto.textract %src, %idxrow, %idxcol : (!pto.tile<...>, dtype, dtype) -> " + tile("8x8xf32")
    assert (valid_part(run(text, src=SRC, idxrow=1, idxcol=3)["%dst"]) == SRC[1:9, 3:11]).all()


@pytest.mark.parametrize(("micro_ops", "width"), [("", 8), ("pto.vecscope {\n}\n", 16)])
def test_the_back_end_decides_how_wide_inserted_f32_fractals_are(micro_ops, width):
    nz = "blayout=col_major", "slayout=row_major"
    acc, fractal = tile("16x16xf32", *nz, "fractal=1024", loc="acc"), tile("16x16xf32", *nz)
    text = f"""%zero = arith.constant 0 : i64
    %i = arith.constant 0 : index
    %dst = pto.alloc_tile addr = %zero : {fractal}
    %bytes = pto.alloc_tile addr = %zero : {tile("1x256xf32")}
    pto.tinsert ins(%c, %i, %i : {acc}, index, index) outs(%dst : {fractal})
    {micro_ops}"""
    c = np.arange(256, dtype=np.float32).reshape(16, 16)
    assert (run(text, c=c)["%bytes"].array.ravel() == np.vstack(np.hsplit(c, 16 // width)).ravel()).all()


def test_in_cpp_a5_cannot_step_through_the_rows_of_a_column():
    source = """#include <pto/pto-inst.hpp>
    using namespace pto;
    __global__ AICORE void keep() {
        Tile<TileType::Vec, float, 32, 1, BLayout::ColMajor> src, dst;
        TMOV(dst, src);
    }"""
    assert only_finding(source).kind == "misaligned"
    run(source, "a2a3")
    column = tile("32x1xf32", "blayout=col_major")
    assert (run(tmov(column, column), src=SRC[:, :1])["%dst"].array == SRC[:, :1]).all()


def test_a_tile_cannot_be_put_into_fractals_where_it_lies():
    src, dst = tile("16x16xf32"), tile("16x16xf32", NZ)
    assert only_finding(placed("src", src, 0) + placed("dst", dst, 0) + tmov(src, dst)).kind == "overlap"


@pytest.mark.parametrize(("target", "written"), [("a2a3", 6), ("a5", 8)])
def test_only_a5_inserts_whole_blocks_of_nz(target, written):
    text = windowed("tinsert", tile("16x8xf32", NZ, "valid=16x6"), tile("16x16xf32", NZ), 0, 8)
    dst = run(text, target, src=np.ones((16, 8)), dst=np.zeros((16, 16)))["%dst"]
    assert ((dst.array != 0) | ~dst.defined).sum(1).tolist() == [written] * 16


def test_a2a3_moves_windows_of_ub_from_the_start_of_a_block():
    text = windowed("textract", tile("32x64xf32"), tile("8x8xf32"), 0, 4)
    assert only_finding(text, "a2a3", src=SRC).kind == "misaligned"
    assert (run(text, src=SRC)["%dst"].array == SRC[:8, 4:12]).all()


def test_the_scales_of_textract_go_with_the_columns_of_src():
    fp = scaling("1x64xf32")
    text = windowed("textract", ACC, mat("16x16xf16"), 0, 16, f"fp %fp : {fp}")
    dst = run(text, src=np.ones((32, 64)), fp=np.arange(64)[None])["%dst"]
    assert dst.array[0].tolist() == list(range(16, 32))


def test_fractals_get_whole_blocks_of_the_accumulator():
    text = tmov(acc("16x16xf32", "valid=16x10"), mat("16x16xf16"))
    assert (run(text, "a2a3", src=np.ones((16, 16)), dst=np.zeros((16, 16)))["%dst"].array == 1).all()
