import numpy as np
import pytest
from support import only_finding, run
from ub_kernels import B8, B32, BYTES, defined, kernel, ptr, vreg

P, V = ptr("ui8"), vreg("ui8")
VALUE, OTHER = BYTES[:256], BYTES[256:512]
BITS = np.arange(256) % 3 > 0
BLANK = np.full(1024, 255, "u1")


def vsts(dist, offset=32, mask="!pto.mask"):
    return kernel(f'pto.vsts %v, %dst[{offset}], %m {{dist = "{dist}"}}', v=V, dst=P, m=mask)


@pytest.mark.parametrize(
    ("dist", "lane", "kept"),
    [
        ("NORM_B8", 1, 1),
        ("NORM_B16", 2, 2),
        ("NORM_B32", 4, 4),
        ("PK_B16", 2, 1),
        ("PK_B32", 4, 2),
        ("PK_B64", 8, 4),
        ("PK4_B32", 4, 1),
    ],
)
def test_active_lanes_store_their_low_bytes(dist, lane, kept):
    expected = BLANK.copy()
    for i in np.flatnonzero(BITS[::lane]):
        expected[32 + i * kept :][:kept] = VALUE[i * lane :][:kept]
    assert defined(run(vsts(dist), v=VALUE, dst=BLANK, m=BITS)["%dst"]) == expected.tolist()


@pytest.mark.parametrize("size", [1, 2, 4])
def test_one_point_ignores_the_mask(size):
    debugger = run(vsts(f"1PT_B{8 * size}", 4), v=VALUE, dst=BLANK[:12], m="zeros")
    assert defined(debugger["%dst"]) == [255] * 4 + VALUE[:size].tolist() + [255] * (8 - size)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_a_pair_is_interleaved_whatever_the_mask(size):
    text = kernel(f'pto.vstsx2 %a, %b, %dst[0], "INTLV_B{8 * size}", %m', a=V, b=V, dst=P, m=B8)
    expected = [byte for i in range(0, 256, size) for half in (VALUE, OTHER) for byte in half[i : i + size]]
    assert defined(run(text, a=VALUE, b=OTHER, dst=BLANK[:512], m="zeros")["%dst"]) == expected


def test_only_active_lanes_need_room():
    text, mask = vsts("NORM_B8", 0), np.arange(256) < 5
    assert defined(run(text, v=VALUE, dst=BLANK[:5], m=mask)["%dst"]) == VALUE[:5].tolist()
    assert only_finding(text, v=VALUE, dst=BLANK[:4], m=mask).kind == "out-of-bounds"


def test_post_update_stores_first_and_then_advances():
    p, v = ptr("i32"), vreg("i32")
    body = f"%next = pto.vsts %v, %dst[8], %m : {v}, {p}, {B32} -> {p}\npto.vsts %v, %next[0], %m"
    debugger = run(kernel(body, v=v, dst=p, m=B32), v="ones", dst=[0] * 9, m=np.arange(64) < 1)
    assert defined(debugger["%dst"]) == [1, 0, 0, 0, 0, 0, 0, 0, 1]


def test_an_undefined_mask_leaves_memory_undefined():
    body = f'%m = pto.plds %bits[0], "NORM" : {P}, index -> {B8}\npto.vsts %v, %dst[0], %m'
    debugger = run(kernel(body, bits=P, v=V, dst=P), bits=[0], dst=BLANK[:256])
    assert defined(debugger["%dst"]) == [255] * 8 + [None] * 248


def test_rules():
    assert only_finding(vsts("NORM_B8", 8)).kind == "misaligned"
    assert "mask is b16 for PK_B16" in only_finding(vsts("PK_B16", mask=B32)).message
