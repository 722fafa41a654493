import numpy as np
import pytest
from cube_support import complaint, counting, kernel, nz, written
from support import attempt

ACC = counting(16, 32) - 100
SCALARS = """
    %half = arith.constant 0.5 : f32
    %quarter = arith.constant 0.25 : f16
    %eight = arith.constant 8.0 : f16
"""
ND = "16, 32, 16, 32"
ONCE = "pto.set_loop3_para 1, 0\n"
XM, XT_NZ, XT_ND = 32 << 4 | 16 << 16 | 32 << 32, 16, 16 | 1 << 43


def to_gm(clauses, sizes=ND):
    return f"pto.mte_l0c_gm %src, %dst, {sizes}, 0, 0, {clauses}"


def stored(body, dst="f32, gm", acc=ACC, before=0, table=None, table_at=0):
    source = "f32" if acc.dtype.kind == "f" else "i32"
    pointers, args = {"src": f"{source}, l0c", "dst": dst}, {"src": nz(acc, 16), "dst": [before] * acc.size}
    if table is not None:
        pointers["table"], args["table"] = "ui32, l1", table.view("u4")
        body = f"pto.mte_l1_fb %table, %fb, {table.nbytes // 64} nburst(1, 0, 0)\n{body}"
    return written(kernel(SCALARS + body, {"fb": ("f32, fb", table_at)}, **pointers), **args).array


@pytest.mark.parametrize(
    ("body", "space", "expected"),
    [
        (to_gm("nz2nd"), "gm", ACC),
        (to_gm("unit_flag(check_and_clear)"), "gm", ACC),
        (f"pto.mte_l0c_l1 %src, %dst, {ND}, nz2nd", "l1", ACC),
        (f"pto.mte_l0c_ub %src, %dst, {ND}, dst_mode(0), nz2nd", "ub", ACC),
        (to_gm("nz2nd", "3, 20, 16, 20"), "gm", ACC[:3, :20]),
        (to_gm("nz2dn(1)", "16, 32, 16, 16"), "gm", ACC.T),
        (to_gm("nz2dn(2)", "8, 32, 16, 8"), "gm", ACC[::2].T),
        (to_gm("nz2nz", "16, 32, 16, 256"), "gm", nz(ACC, 16)),
        (to_gm("nz2nz(1)", "16, 32, 16, 128"), "gm", nz(ACC, 8)),
        (to_gm("nz2nd, loop3(2, 4, 64)", "2, 32, 16, 32"), "gm", ACC[[0, 1, 4, 5]]),
        (f"{ONCE} pto.copy_matrix_cc_to_gm %src, %dst, {XM}, {XT_ND}", "gm", ACC),
        (f"{ONCE} pto.copy_matrix_cc_to_ub %src, %dst, {XM}, {XT_ND}", "ub", ACC),
        (f"pto.copy_matrix_cc_to_cbuf %src, %dst, {XM + (224 << 32)}, {XT_NZ}", "l1", nz(ACC, 16)),
        (
            f"{ONCE} pto.set_channel_para 0, 256\n"
            f"pto.copy_matrix_cc_to_gm %src, %dst, {XM - (16 << 32)}, {16 | 1 << 62}",
            "gm",
            ACC.T,
        ),
    ],
)
def test_layouts(body, space, expected):
    result = stored(body, f"f32, {space}")
    assert result.tolist() == [*expected.ravel(), *[0] * (result.size - expected.size)]


HALVED = "pre_quant(%half, mode = qf322f16_pre_scalar)"
LEAKY_CLIPPED = np.minimum(np.where(ACC < 0, ACC / 8, ACC / 2), 8)
REGISTERS = f"""{ONCE}
    pto.set_quant_pre {0x3F000000}
    pto.set_relu_alpha {0x3E800000}
    pto.set_fix_clip_relu {0x4800}
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (to_gm("pre_quant(%half, mode = f32_f16)"), ACC),
        (to_gm(HALVED), ACC / 2),
        (to_gm(f"{HALVED}, pre_relu(mode = normal_relu)"), np.maximum(ACC / 2, 0)),
        (to_gm(f"{HALVED}, pre_relu(%quarter, mode = scalar_relu, clip = %eight)"), LEAKY_CLIPPED),
        (
            f"{REGISTERS} pto.copy_matrix_cc_to_gm %src, %dst, {XM}, {XT_ND | 3 << 29 | 2 << 39}",
            LEAKY_CLIPPED,
        ),
    ],
)
def test_scalar_parameters(body, expected):
    assert stored(body, "f16, gm").tolist() == expected.ravel().tolist()


FACTORS = counting(32, period=3) + 1


@pytest.mark.parametrize(
    "body",
    [
        to_gm("pre_quant(%fb, mode = req8_vec)"),
        f"{ONCE} pto.set_fpc {1 << 8}\npto.copy_matrix_cc_to_gm %src, %dst, {XM}, {XT_ND | 8 << 34}",
    ],
)
def test_a_table_has_a_word_of_scale_offset_and_sign_for_each_column(body):
    words = FACTORS.view("u4").astype("u8") | np.uint64(5 << 37 | 1 << 46)
    result = stored(body, "i8, gm", ACC.astype("i4"), table=words, table_at=128)
    assert result.tolist() == np.clip(ACC * FACTORS + 5, -128, 127).ravel().tolist()


def test_the_generic_form():
    segments = "operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, 0, 0, 1, 1, 0, 1, 0, 0, 0>"
    modes = "mode = #pto<acc_store_mode nz2dn>, pre_quant_mode = #pto<quant_pre_mode qf322f32_pre_scalar>"
    body = f'"pto.mte_l0c_gm"(%src, %dst, 16, 32, 16, 16, %half, 0, 0, 1) <{{{segments}, {modes}}}>'
    assert stored(body).tolist() == (ACC.T / 2).ravel().tolist()


def test_slopes_have_a_bank_of_their_own():
    result = stored(to_gm("pre_relu(%fb, mode = vector_relu)"), table=FACTORS, table_at=0x10040)
    assert result.tolist() == np.where(ACC < 0, ACC * FACTORS, ACC).ravel().tolist()


@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        ("sat", [65504, -65504, 0]),
        ("sat(preserve_nan)", [65504, -65504, np.nan]),
        ("nosat", [np.inf, -np.inf, np.nan]),
    ],
)
def test_saturation(clause, expected):
    body = to_gm(f"{HALVED}, nz2nd, {clause}", "1, 3, 16, 3")
    np.testing.assert_array_equal(stored(body, "f16, gm", np.float32([[1e6, -np.inf, np.nan]])), expected)


@pytest.mark.parametrize(
    ("body", "combine"),
    [
        (to_gm("atomic(type = s32, op = add)"), np.add),
        (to_gm("atomic(type = s32, op = min)"), np.minimum),
        (f"pto.set_atomic_s32\npto.set_atomic_max\n{to_gm('nz2nd')}\npto.set_atomic_none", np.maximum),
    ],
)
def test_atomics(body, combine):
    assert stored(body, "i32, gm", ACC.astype("i4"), before=7).tolist() == combine(ACC, 7).ravel().tolist()


@pytest.mark.parametrize(
    ("mode", "stride", "expected"),
    [("split_m", 32, ACC[8:]), ("split_n", 16, ACC[:, 16:]), ("1", 32, ACC[:8])],
)
def test_the_second_vector_core_gets_its_share(mode, stride, expected):
    body = f"""
        pto.section.cube {{
          pto.mte_l0c_ub %src, %ub, 16, 32, 16, {stride}, dst_mode({mode}), nz2nd
          pto.set_intra_block <PIPE_FIX>, 16
        }}
        pto.section.vector {{
          %one = arith.constant 1 : i64
          %subblock = pto.get_subblock_idx
          %is_second = arith.cmpi eq, %subblock, %one : i64
          scf.if %is_second {{
            pto.wait_intra_block <PIPE_MTE3>, 0
            pto.mte_ub_gm %ub, %dst, 1024 nburst(1, 0, 0)
          }}
        }}
    """
    text = kernel(body, {"ub": ("f32, ub", 0)}, src="f32, l0c", dst="f32, gm")
    assert written(text, src=nz(ACC, 16), dst=[0] * 256).array.tolist() == expected.ravel().tolist()


def test_a_scalar_scale_cannot_ask_for_signed_bytes():
    text = kernel(
        SCALARS + to_gm("pre_quant(%half, mode = qf322b8_pre_scalar)"), src="f32, l0c", dst="i8, gm"
    )
    debugger = attempt(text, src=nz(ACC, 16))
    assert [finding.kind for finding in debugger.findings] == ["target-dependent"]
    assert debugger["%dst"].array[0] == 0


@pytest.mark.parametrize(
    ("body", "dst", "words"),
    [
        (to_gm("nz2nd"), "f16, gm", "unless pre_quant converts"),
        (to_gm(HALVED), "bf16, gm", "converts between"),
        (to_gm("pre_quant(%half, mode = qf322f16_pre_vec)"), "f16, gm", "pointer into FB"),
        (to_gm("pre_quant(%half, mode = qf162b8_pre_scalar)"), "ui8, gm", "unsupported"),
        (to_gm("pre_relu(mode = scalar_relu)"), "f32, gm", "has a payload"),
        (to_gm("pre_relu(mode = no_relu, clip = %eight)"), "f32, gm", "clip"),
        (to_gm("unit_flag(check_only), nz2dn(2)"), "f32, gm", "1 with unit_flag"),
        (to_gm("nz2nz, loop3(1, 0, 0)"), "f32, gm", "loop3 follows"),
        (to_gm("atomic(type = f16, op = add)"), "f32, gm", "atomic on f16"),
        (f"pto.mte_l0c_l1 %src, %dst, {ND}, atomic(type = f32, op = add)", "f32, l1", "has no"),
        ("pto.mte_l0c_ub %src, %dst, 15, 32, 16, 32, dst_mode(split_m)", "f32, ub", "m is even"),
        (f"pto.mte_l0c_ub %src, %dst, {ND}, dst_mode(2)", "f32, ub", "sub-block 0 or 1"),
    ],
)
def test_operand_rules(body, dst, words):
    assert words in complaint(kernel(SCALARS + body, src="f32, l0c", dst=dst))
