import numpy as np
import pytest
from cube_support import complaint, counting, kernel, written

BYTES = counting(1024, dtype="u1") + 1


def copied(body, source, destination):
    text = kernel(body, src=f"ui8, {source}", dst=f"ui8, {destination}")
    return written(text, src=BYTES, dst=np.zeros(1024, "u1"))


LOOP_REGISTERS = f"""
    pto.set_loop_size_outtol1 {2 | 1 << 21}
    pto.set_loop1_stride_outtol1 {500 | 256 << 40}
"""
BOTH_LOOPS = f"""
    pto.set_loop_size_outtol1 {2 | 2 << 21}
    pto.set_loop1_stride_outtol1 {40 | 64 << 40}
    pto.set_loop2_stride_outtol1 {500 | 256 << 40}
"""


@pytest.mark.parametrize(
    ("body", "route", "length", "moves"),
    [
        ("pto.mte_gm_l1 %src, %dst, 32 nburst(2, 40, 64)", "gm l1", 32, {0: 0, 40: 64}),
        (
            "pto.mte_gm_l1 %src, %dst, 32 nburst(2, 40, 64) loop(2, 500, 256)",
            "gm l1",
            32,
            {0: 0, 40: 64, 500: 256, 540: 320},
        ),
        ("pto.copy_gm_to_cbuf %src, %dst, 2, 32, 40, 64", "gm l1", 32, {0: 0, 40: 64}),
        (f"{LOOP_REGISTERS} pto.copy_gm_to_cbuf %src, %dst, 1, 32, 0, 0", "gm l1", 32, {0: 0, 500: 256}),
        (
            f"{BOTH_LOOPS} pto.copy_gm_to_cbuf %src, %dst, 1, 32, 0, 0",
            "gm l1",
            32,
            {0: 0, 40: 64, 500: 256, 540: 320},
        ),
        ("pto.mte_l1_ub %src, %dst, 2 nburst(2, 1, 3)", "l1 ub", 64, {0: 0, 96: 160}),
        ("pto.mte_l1_ub %src, %dst, 1 nburst(1, 0, 0) loop(2, 64, 128)", "l1 ub", 32, {0: 0, 64: 128}),
        ("pto.copy_cbuf_to_ubuf %src, %dst, 0, 2, 2, 1, 3", "l1 ub", 64, {0: 0, 96: 160}),
        ("pto.mte_ub_l1 %src, %dst, 2 nburst(2, 1, 3)", "ub l1", 64, {0: 0, 96: 160}),
        ("pto.copy_ubuf_to_cbuf %src, %dst, 0, 2, 2, 1, 3", "ub l1", 64, {0: 0, 96: 160}),
        ("pto.mte_l1_fb %src, %dst, 1 nburst(2, 1, 1)", "l1 fb", 64, {0: 0, 96: 128}),
        ("pto.copy_cbuf_to_fbuf %src, %dst, 2, 1, 1, 1", "l1 fb", 64, {0: 0, 96: 128}),
    ],
)
def test_bursts(body, route, length, moves):
    expected = np.zeros(1024, "u1")
    for source, destination in moves.items():
        expected[destination : destination + length] = BYTES[source : source + length]
    assert copied(body, *route.split()).array.tolist() == expected.tolist()


@pytest.mark.parametrize(
    "before", ["", "pto.set_pad_val_outtol1 7"], ids=["plain", "pad value not asked for"]
)
def test_a_short_burst_spoils_the_rest_of_its_block(before):
    result = copied(f"{before}\npto.mte_gm_l1 %src, %dst, 20 nburst(1, 0, 0)", "gm", "l1")
    assert np.flatnonzero(~result.defined).tolist() == list(range(20, 32))


@pytest.mark.parametrize(
    "body", ["pto.mte_l1_bt %src, %dst, 1 nburst(2, 1, 2)", "pto.copy_cbuf_to_bt %src, %dst, 1, 2, 1, 1, 2"]
)
def test_an_f16_bias_is_widened(body):
    text = kernel(body, src="f16, l1", dst="f32, bt")
    result = written(text, src=counting(48, dtype="f2"), dst=np.zeros(48, "f4"))
    assert result.array.tolist() == [*range(16), *[0] * 16, *range(32, 48)]


@pytest.mark.parametrize(
    ("body", "pattern", "blocks"),
    [
        ("pto.raw_fill_l1 %dst, 32, %raw, 2, 1, 1 {fill_word_bits = 16}", 0x56785678, [1, 3]),
        ("pto.raw_fill_l1 %dst, 0, %raw, 1, 2, 0 {fill_word_bits = 32}", 0x12345678, [0, 1]),
        ("pto.create_cbuf_matrix %dst, %raw, 2, 1, 2 {fill_word_bits = 32}", 0x12345678, [0, 3]),
    ],
)
def test_fills(body, pattern, blocks):
    text = kernel(f"%raw = arith.constant {0x12345678} : i32\n{body}", dst="ui32, l1")
    expected = np.zeros((4, 8), "u4")
    expected[blocks] = pattern
    assert written(text, dst=np.zeros(32, "u4")).array.tolist() == expected.ravel().tolist()


@pytest.mark.parametrize(
    ("body", "src", "dst", "words"),
    [
        ("pto.mte_gm_l1 %src, %dst, 32 nburst(1, 0, 0)", "f16, gm", "f16, ub", "dst is in L1"),
        ("pto.mte_gm_l1 %src, %dst, 32 nburst(1, 0)", "f16, gm", "f16, l1", "count, src_stride, dst_stride"),
        ("pto.mte_l1_bt %src, %dst, 1 nburst(1, 0, 0)", "f16, l1", "f16, bt", "dst holds f32"),
        (
            "pto.raw_fill_l1 %dst, 8, %raw, 1, 1, 0 {fill_word_bits = 16}",
            "f16, gm",
            "f16, l1",
            "multiple of 32",
        ),
        ("pto.raw_fill_l1 %dst, 0, %raw, 1, 1, 0 {fill_word_bits = 8}", "f16, gm", "f16, l1", "16 or 32"),
    ],
)
def test_operand_rules(body, src, dst, words):
    assert words in complaint(kernel(f"%raw = arith.constant 0 : i32\n{body}", src=src, dst=dst))


def test_a2a3_is_not_modelled():
    text = kernel("pto.mte_gm_l1 %src, %dst, 32 nburst(1, 0, 0)", src="f16, gm", dst="f16, l1")
    assert complaint(text, "a2a3").startswith("unsupported")
