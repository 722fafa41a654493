from itertools import product

import numpy as np
import pytest
from support import attempt, only_finding, run
from ub_kernels import BYTES, defined, kernel, ptr

GM, UB = ptr("ui8", "gm"), ptr("ui8")
LEVELS = [(2, 40, 32), (3, 100, 64), (2, 400, 256)]
TO_UB = [
    "pto.mte_gm_ub %src, %dst, 0, 32 nburst(2, 40, 32) loop(3, 100, 64) loop(2, 400, 256)"
    f" : {GM}, {UB}, i64, i64, i64, i64, i64, loop i64, i64, i64, loop i64, i64, i64",
    "pto.mte_gm_ub %src, %dst, 0, 32 nburst(2, 40, 32) loop1(3, 100, 64) loop2(2, 400, 256)",
    '"pto.mte_gm_ub"(%src, %dst, 0, 32, 2, 40, 32, 3, 2, 100, 400, 64, 256)'
    " <{operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 0, 0, 0>}>",
    """pto.set_loop_size_outtoub 2, 3
       pto.set_loop1_stride_outtoub 100, 64
       pto.set_loop2_stride_outtoub 400, 256
       pto.copy_gm_to_ubuf %src, %dst, 0, 2, 32, 0, 0, false, 0, 40, 32
       pto.set_loop_size_outtoub 1, 1""",
]
TO_GM = [
    "pto.mte_ub_gm %src, %dst, 20 nburst(2, 32, 40) l2_cache_ctl(0) loop(3, 64, 100) loop(2, 256, 400)",
    """pto.set_loop_size_ubtoout 2, 3
       pto.set_loop1_stride_ubtoout 64, 100
       pto.set_loop2_stride_ubtoout 256, 400
       pto.copy_ubuf_to_gm %src, %dst, 0, 2, 20, 0, 40, 32
       pto.set_loop_size_ubtoout 1, 1""",
]
WITHIN_UB = ["pto.mte_ub_ub %src, %dst, 2 nburst(3, 1, 4)", "pto.copy_ubuf_to_ubuf %src, %dst, 0, 3, 2, 1, 4"]


def nested_copy(length, levels):
    dst = np.zeros_like(BYTES)
    for turns in product(*(range(count) for count, _, _ in levels)):
        start, end = (
            sum(turn * level[side] for turn, level in zip(turns, levels, strict=True)) for side in (1, 2)
        )
        dst[end : end + length] = BYTES[start : start + length]
    return dst.tolist()


@pytest.mark.parametrize(
    ("body", "src", "dst", "length", "levels"),
    [
        *((body, GM, UB, 32, LEVELS) for body in TO_UB),
        *((body, UB, GM, 20, [(n, ub, gm) for n, gm, ub in LEVELS]) for body in TO_GM),
        *((body, UB, UB, 64, [(3, 96, 192)]) for body in WITHIN_UB),
    ],
)
def test_bursts_and_loops(body, src, dst, length, levels):
    debugger = run(kernel(body, src=src, dst=dst), src=BYTES, dst=np.zeros_like(BYTES))
    assert defined(debugger["%dst"]) == nested_copy(length, levels)


def test_loop_registers_outlive_the_transfer_that_they_were_set_for():
    body = """pto.set_loop_size_outtoub 1, 2
              pto.set_loop1_stride_outtoub 100, 64
              pto.mte_gm_ub %src, %dst, 0, 32 nburst(1, 0, 0)
              pto.set_loop_size_outtoub 1, 1"""
    debugger = run(kernel(body, src=GM, dst=UB), src=BYTES, dst=np.zeros_like(BYTES))
    assert defined(debugger["%dst"]) == nested_copy(32, [(2, 100, 64)])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("pto.mte_gm_ub %src, %dst, 0, 12 nburst(1, 12, 64)", [1, 2, 3, *[None] * 5]),
        ("pto.mte_gm_ub %src, %dst, 0, 12 nburst(1, 12, 64) pad(%pad)", [1, 2, 3, 9, 9, 9, 9, 9]),
        ("pto.mte_gm_ub %src, %dst, 0, 12 nburst(2, 12, 12) pad(%pad)", [1, 2, 3, 4, 5, 6, 9, 9]),
        (
            "pto.mte_gm_ub %src, %dst, 0, 12 nburst(2, 12, 32) pad(%pad, %two, %two)",
            [9, 9, 1, 2, 3, 9, 9, 9, 9, 9, 4, 5, 6, 9, 9, 9],
        ),
        (
            "pto.set_mov_pad_val %pad : i32\npto.copy_gm_to_ubuf %src, %dst, 0, 1, 24, 0, 3, true, 0, 0, 0",
            [1, 2, 3, 4, 5, 6, *[9] * 10],
        ),
    ],
)
def test_a_burst_is_filled_up_to_a_whole_block(body, expected):
    text = kernel(body, src=ptr("i32", "gm"), dst=ptr("i32"), pad="i32", two="i64")
    debugger = run(text, src=[1, 2, 3, 4, 5, 6], dst=[0] * 24, pad=9, two=2)
    assert defined(debugger["%dst"]) == expected + [0] * (24 - len(expected))


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("pto.mte_gm_ub %gm, %ub, 0, 32 nburst(2, 32, 48)", "misaligned", "stride of 48"),
        ("pto.mte_ub_gm %ub, %gm, 32 nburst(2, 48, 32)", "misaligned", "stride of 48"),
        (
            f"%p = pto.addptr %ub, 4 : {UB} -> {UB}\npto.mte_gm_ub %gm, %p, 0, 32 nburst(1, 0, 0)",
            "misaligned",
            "%p",
        ),
        ("pto.mte_gm_ub %gm, %ub, 0, 32 nburst(2, 1000, 32)", "out-of-bounds", "0:1032 of %gm"),
        ("pto.mte_gm_ub %gm, %ub, 0, -32 nburst(1, 0, 0)", "constraint", "length is -32"),
        ("pto.mte_gm_ub %gm, %ub, 0, 65536 nburst(65536, 0, 0)", "capacity", "moves 4294967296 bytes"),
        ("pto.mte_gm_ub %gm, %ub, 0, 32 nburst(1, 0)", "constraint", "two strides"),
        ("pto.mte_gm_ub %ub, %gm, 0, 32 nburst(1, 0, 0)", "constraint", "src is in GM"),
        ("pto.mte_gm_ub %gm, %wide, 0, 32 nburst(1, 0, 0)", "constraint", "same element size"),
        ("pto.copy_gm_to_ubuf %gm, %ub, 0, 1, 32, 33, 0, true, 0, 0, 0", "constraint", "at most 32 bytes"),
    ],
)
def test_faulty_transfers(body, kind, words):
    finding = attempt(kernel(body, gm=GM, ub=UB, wide=ptr("f32")), gm=BYTES, ub=BYTES).findings[0]
    assert finding.kind == kind
    assert words in finding.message


def test_a2a3_moves_whole_blocks_only():
    text = kernel("pto.mte_ub_gm %ub, %gm, 40 nburst(1, 0, 0)", gm=GM, ub=UB)
    assert only_finding(text, "a2a3").kind == "target-dependent"


@pytest.mark.parametrize(
    ("op", "src", "dst"),
    [
        (f"mte_gm_ub %src, %dst, 0, 32 nburst(1, 32, 32) loop(1, 32, {1 << 21})", GM, UB),
        (f"mte_ub_gm %src, %dst, 32 nburst(1, 32, 32) loop(1, {1 << 21}, 32)", UB, GM),
        (f"mte_ub_ub %src, %dst, {1 << 16} nburst(0, 0, 0)", UB, UB),
    ],
)
def test_loops_and_lengths_have_narrow_fields(op, src, dst):
    assert "keeps only the low bits" in attempt(kernel(f"pto.{op}", src=src, dst=dst)).findings[0].fix


@pytest.mark.parametrize(("stride", "count"), [(32, 0), (1 << 21, 1)])
def test_a_loop_s_fields_may_be_values(stride, count):
    copy = "pto.mte_gm_ub %src, %dst, 0, 32 nburst(1, 32, 32) loop(1, 32, %stride)"
    debugger = attempt(kernel(f"%stride = arith.constant {stride} : i64\n{copy}", src=GM, dst=UB))
    assert [finding.kind for finding in debugger.findings] == ["constraint"] * count
