import numpy as np
import pytest
from registers import attempt_op, complaint, compute, lanes

B32 = "!pto.mask<b32>"
WIDTHS = [(8, 256), (16, 128), (32, 64)]


@pytest.mark.parametrize("name", ["pset", "pge"])
@pytest.mark.parametrize(("width", "count"), WIDTHS)
def test_patterns(name, width, count):
    for pattern, active in {
        "ALL": slice(None),
        "ALLF": slice(0),
        "H": slice(count // 2),
        "Q": slice(count // 4),
        "VL3": slice(3),
        "VL128": slice(128),
        "M3": slice(None, None, 3),
        "M4": slice(None, None, 4),
    }.items():
        mask = compute(f"{name}_b{width}", f"PAT_{pattern}", to=f"!pto.mask<b{width}>")
        assert (mask == lanes(count, active)).all()


@pytest.mark.parametrize(("width", "count"), WIDTHS)
@pytest.mark.parametrize("wanted", [0, 5, 64, 200, 1000])
def test_plt_counts_down_to_zero(width, count, wanted):
    mask, rest = compute(f"plt_b{width}", np.int32(wanted), to=[f"!pto.mask<b{width}>", "i32"])
    assert (mask == lanes(count, slice(wanted))).all()
    assert rest == max(wanted - count, 0)


def test_a_negative_count_enables_every_lane():
    debugger = attempt_op("plt_b32", np.int32(-3), to=[B32, "i32"])
    assert [finding.kind for finding in debugger.findings] == ["target-dependent"]
    assert (debugger["%r0"].array == lanes(64)).all()


@pytest.mark.parametrize(("width", "count"), WIDTHS)
@pytest.mark.parametrize(("loop", "active"), [(0, None), (1, 7), (2, 0), (30000, 0)])
def test_pltm(width, count, loop, active):
    mask = compute(f"pltm_b{width}", np.int16(loop), np.int32(count + 7), to=f"!pto.mask<b{width}>")
    assert (mask == lanes(count, slice(active))).all()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("pand", [0]), ("por", [0, 1, 2]), ("pxor", [1, 2]), ("psel", [0, 1, 4, 6]), ("pnot", [2, 3])],
)
def test_logic(name, expected):
    sources = [lanes(64, 0, 1, 4, 5), lanes(64, 0, 2, 4, 6)][: 1 if name == "pnot" else 2]
    assert (compute(name, *sources, lanes(64, slice(4))) == lanes(64, expected)).all()


def test_pbitcast_keeps_the_bits():
    assert np.flatnonzero(compute("pbitcast", lanes(128, 1, 2), to=B32)).tolist() == [1]


def test_the_untyped_mask_of_the_older_syntax_is_accepted():
    assert compute("pset_b16", "PAT_ALL", to="!pto.mask").sum() == 128


def test_rules():
    assert "pattern is PAT_ALL" in complaint("pset_b32", "PAT_VL5", to=B32)
    assert "result is a b8 mask" in complaint("pset_b8", "PAT_ALL", to=B32)
    assert "second result is an i32" in complaint("plt_b32", np.int32(1), to=B32)
    assert "same type" in complaint("pnot", lanes(64), lanes(128))
    assert "only a5" in complaint("pnot", lanes(64), lanes(64), target="a2a3")
