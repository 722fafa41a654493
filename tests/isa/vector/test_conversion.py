import math

import numpy as np
import pytest
from registers import BF16, E4M3, complaint, compute, lanes, register, vreg, with_ctrl
from support import run

NAN, INF = math.nan, math.inf
HALVES = [-2.5, -1.5, -0.25, 0.5, 1.5, 2.75]
ROUNDED = {
    "R": [-2, -2, 0, 0, 2, 3],
    "A": [-3, -2, 0, 1, 2, 3],
    "F": [-3, -2, -1, 0, 1, 2],
    "C": [-2, -1, 0, 1, 2, 3],
    "Z": [-2, -1, 0, 0, 1, 2],
}


def options(**named):
    return "{" + ", ".join(f'{name} = "{value}"' for name, value in named.items()) + "}"


def vcvt(source, to, mask=None, check=compute, before="", **named):
    mask = lanes(len(source)) if mask is None else mask
    return check("vcvt", source, mask, to=vreg(to), attributes=options(**named), before=before)


@pytest.mark.parametrize("letter", ROUNDED)
def test_roundings(letter):
    source = register(HALVES, "f4")
    assert vcvt(source, "si32", rnd=letter, sat="SAT")[:6].tolist() == ROUNDED[letter]
    assert compute("vtrc", source, lanes(64, slice(6)), letter).tolist() == ROUNDED[letter] + [0] * 58


def test_rounding_to_odd_in_the_long_spellings():
    source = register([2048, 2049, 2051], "f4")
    result = vcvt(source, "f16", round_mode="ROUND_O", sat="RS_DISABLE", part="PART_EVEN")
    assert result[:6:2].tolist() == [2048, 2050, 2050]


@pytest.mark.parametrize(
    ("source", "to", "named", "clamped", "unclamped"),
    [
        (register([257, INF, -INF, NAN], "f2"), "ui8", {"rnd": "R"}, [255, 255, 0, 0], [1, 255, 0, 0]),
        (register([1e5, -INF, NAN], "f4"), "f16", {"rnd": "R"}, [65504, -65504, 0], [INF, -INF, NAN]),
        (register([70000, -70000], "i4"), "si16", {}, [32767, -32768], [4464, -4464]),
    ],
)
def test_saturation(source, to, named, clamped, unclamped):
    for sat, expected in (("SAT", clamped), ("NOSAT", unclamped)):
        result = vcvt(source, to, sat=sat, part="EVEN", **named)
        np.testing.assert_array_equal(result[::2][: len(expected)], expected)


def test_widening_to_unsigned_clamps_at_zero():
    assert vcvt(register([-5, 0, 5, 0], "i2"), "ui32", part="EVEN")[:2].tolist() == [0, 5]


@pytest.mark.parametrize(
    ("wide", "dtype", "parts"), [("ui16", "u2", ["EVEN", "ODD"]), ("ui32", "u4", ["P0", "P1", "P2", "P3"])]
)
def test_parts(wide, dtype, parts):
    for index, part in enumerate(parts):
        widened = vcvt(register(range(256), "u1"), wide, part=part)
        assert widened.tolist() == [*range(index, 256, len(parts))]
        expected = np.zeros(256, int)
        expected[index] = 9
        narrowed = vcvt(register([9], dtype), "ui8", lanes(256 // len(parts), 0), sat="SAT", part=part)
        assert narrowed.tolist() == expected.tolist()


def test_the_mask_is_for_the_lanes_of_the_source():
    result = vcvt(register(range(128), "f2"), "f32", lanes(128, 2, 5), part="ODD")
    assert result.tolist() == [0, 0, 5] + [0] * 61


def test_fp8():
    narrowed = vcvt(register([1.0625, 1000, NAN], "f4"), "f8E4M3FN", rnd="R", sat="SAT", part="P1")
    assert narrowed.view("u1")[1:12:4].tolist() == [0x38, 0x7E, 0]
    assert vcvt(register([0, 0, 0, 448], E4M3), "f32", part="P3").tolist() == [448] * 64


def test_fp4_goes_in_pairs():
    packed, wide = vreg("!pto.f4E2M1x2"), vreg("bf16")
    text = f"""%pairs = pto.pset_b16 "PAT_VL4" : !pto.mask<b16>
    %all = pto.pset_b8 "PAT_ALL" : !pto.mask<b8>
    %small = pto.vcvt %x, %pairs {options(rnd="R", part="P2")} : {wide}, !pto.mask<b16> -> {packed}
    %bytes = pto.vbitcast %small : {packed} -> {vreg("ui8")}
    %back = pto.vcvt %small, %all {options(part="P2")} : {packed}, !pto.mask<b8> -> {wide}"""
    debugger = run(text, x=register([0.5, -6, 1.25, 100], BF16))
    assert debugger["%bytes"].array.tolist() == [0, 0, 0xF1, 0, 0, 0, 0x72] + [0] * 249
    assert debugger["%back"].array.tolist() == [0.5, -6, 1, 6] + [0] * 124


def test_vmulscvt_rounds_ties_away():
    result = compute(
        "vmulscvt", register([1024.5], "f4"), np.float32(2), lanes(64, 0), "A", "ODD", to=vreg("f16")
    )
    assert result.tolist() == [0, 2050] + [0] * 126


@pytest.mark.parametrize(
    ("dtype", "part", "exponents"),
    [("f4", "ODD", [0, 1, 2, 3]), ("f2", "EVEN", [0, 2]), ("f2", "ODD", [1, 3])],
)
def test_vexpdif(dtype, part, exponents):
    source = register([5, 6, 7, 8], dtype)
    result = compute(
        "vexpdif", source, register([5], dtype), lanes(len(source), slice(4)), part, to=vreg("f32")
    )
    assert result.tolist() == pytest.approx([*map(math.exp, exponents)] + [0] * (64 - len(exponents)))


def test_vbitcast():
    assert compute("vbitcast", register([1], "f4"), to=vreg("ui16"))[:2].tolist() == [0, 0x3F80]


@pytest.mark.parametrize(
    ("dtype", "to", "named", "words"),
    [
        ("u4", "f32", {}, "converts between"),
        ("f4", "si32", {"sat": "SAT"}, "rnd names"),
        ("f4", "!pto.hif8", {"rnd": "R", "sat": "SAT", "part": "P0"}, "rnd names"),
        ("f2", "f32", {"sat": "SAT", "part": "EVEN"}, "sat is"),
        ("f2", "f32", {}, "part is"),
        ("u4", "ui8", {"sat": "SAT", "part": "EVEN"}, "part is"),
        ("f4", "f8E4M3FN", {"rnd": "H", "sat": "SAT", "part": "P0"}, "unsupported: "),
    ],
)
def test_rules(dtype, to, named, words):
    assert words in vcvt(register([1], dtype), to, check=complaint, **named)


@pytest.mark.parametrize(
    ("bits", "sat", "expected"), [((59,), "SAT", 255), ((60,), "NOSAT", 255), ((59, 60), "SAT", 1)]
)
def test_ctrl_may_override_sat(bits, sat, expected):
    result = vcvt(register([257], "f2"), "ui8", before=with_ctrl(*bits), rnd="R", sat=sat, part="EVEN")
    assert result[0] == expected


def test_only_f32_to_f16_rounds_to_odd():
    options = {"to": vreg("i32"), "attributes": '{rnd = "O", sat = "SAT"}'}
    assert "rnd is O only" in complaint("vcvt", register([1.5], "f4"), lanes(64), **options)
