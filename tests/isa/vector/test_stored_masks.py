import numpy as np
import pytest
from support import only_finding, run
from ub_kernels import ALIGN, B8, BYTES, defined, kernel, ptr

P = ptr("ui8")
BITS = [bool(byte >> bit & 1) for byte in BYTES.tolist() for bit in range(8)]


def packed(bits):
    return [sum(bit << i for i, bit in enumerate(bits[first:][:8])) for first in range(0, len(bits), 8)]


@pytest.mark.parametrize(
    ("op", "offset", "dist", "first_byte", "step"),
    [
        ("plds", 64, "NORM", 64, 1),
        ("plds", 16, "US", 16, 0.5),
        ("plds", 32, "DS", 32, 2),
        ("pldi", 2, "NORM", 64, 1),
        ("pldi", 3, "US", 48, 0.5),
        ("pldi", 3, "DS", 96, 2),
    ],
)
def test_loads(op, offset, dist, first_byte, step):
    text = kernel(f'%m = pto.{op} %src[{offset}], "{dist}" : {P}, index -> {B8}', src=P)
    assert defined(run(text, src=BYTES)["%m"]) == [BITS[8 * first_byte + int(i * step)] for i in range(256)]


@pytest.mark.parametrize(
    ("op", "offset", "dist", "first_byte", "step"),
    [
        ("psts", 32, "NORM", 32, 1),
        ("psts", 16, "PK", 16, 2),
        ("psti", 2, "NORM", 64, 1),
        ("psti", 3, "PK", 48, 2),
    ],
)
def test_stores(op, offset, dist, first_byte, step):
    text = kernel(f'pto.{op} %m, %dst[{offset}], "{dist}"', m=B8, dst=P)
    expected = [0] * first_byte + packed(BITS[:256:step]) + [0]
    assert defined(run(text, m=np.array(BITS[:256]), dst=[0] * len(expected))["%dst"]) == expected


def test_post_update_accesses_the_base_and_then_advances():
    body = f"""%a, %next = pto.pldi %src[1], "NORM" : {P}, index -> {B8}, {P}
        %b = pto.plds %next[0], "NORM" : {P}, index -> {B8}"""
    debugger = run(kernel(body, src=P), src=BYTES)
    assert defined(debugger["%a"]) + defined(debugger["%b"]) == BITS[:512]


@pytest.mark.parametrize("bits", [16, 32])
def test_a_stream_stores_one_bit_a_lane(bits):
    p, mask, lanes = ptr(f"ui{bits}"), f"!pto.mask<b{bits}>", BITS[: 2048 // bits]
    types = f": {ALIGN}, {mask}, {p} -> {ALIGN}, {p}"
    body = f"""%s0 = pto.init_align : {ALIGN}
        %s1, %p1 = pto.pstu %s0, %m, %dst {types}
        %s2, %p2 = pto.pstu %s1, %m, %p1 {types}
        pto.vstas %s2, %p2, 0"""
    debugger = run(kernel(body, m=mask, dst=p), m=np.array(lanes), dst=[0] * (2 * len(lanes) // bits))
    assert debugger["%dst"].array.view("u1").tolist() == packed(lanes) * 2


def test_a_whole_mask_needs_a_whole_block():
    assert only_finding(kernel('pto.psts %m, %dst[16], "NORM"', m=B8, dst=P)).kind == "misaligned"
