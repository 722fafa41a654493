import numpy as np
import pytest
from support import attempt, dps, run, tile, valid_part

HALVES = [-2.5, -1.5, 0.5, 1.75]


def tcvt(source, to, rmode=None, satmode=None, **others):
    modes = [f"rmode = #pto<round_mode {rmode}>"] * bool(rmode)
    modes += [f"satmode = #pto<saturation_mode {satmode}>"] * bool(satmode)
    src, dst = (tile(f"1x32x{element}", "valid=1x4") for element in (source, to))
    return dps("tcvt", {"src": src, **others}, {"dst": dst}, f"{{{', '.join(modes)}}}")


def converted(text, numbers, target="a5"):
    return valid_part(run(text, target, src=numbers)["%dst"])[0].tolist()


@pytest.mark.parametrize(
    ("rmode", "expected"),
    [
        (None, [-2, -2, 0, 2]),
        ("RINT", [-2, -2, 0, 2]),
        ("ROUND", [-3, -2, 1, 2]),
        ("FLOOR", [-3, -2, 0, 1]),
        ("CEIL", [-2, -1, 1, 2]),
        ("TRUNC", [-2, -1, 0, 1]),
    ],
)
@pytest.mark.parametrize("to", ["i32", "f32"])
def test_rounding_to_an_integer(rmode, expected, to):
    assert converted(tcvt("f32", to, rmode), HALVES) == expected


@pytest.mark.parametrize(
    ("rmode", "expected"),
    [
        ("NONE", [2048, 2052, 2048, -2048]),
        ("ROUND", [2050, 2052, 2048, -2050]),
        ("ODD", [2050, 2050, 2048, -2050]),
    ],
)
def test_rounding_to_f16(rmode, expected):
    assert converted(tcvt("f32", "f16", rmode), [2049, 2051, 2048, -2049]) == expected


def test_no_mode_truncates_to_an_integer():
    assert converted(tcvt("f32", "i32", "NONE"), HALVES) == [-2, -1, 0, 1]


@pytest.mark.parametrize(
    ("to", "satmode", "target", "expected"),
    [
        ("i16", None, "a5", [4464, -4464]),
        ("i16", "ON", "a5", [32767, -32768]),
        ("i16", "OFF", "a2a3", [4464, -4464]),
        ("i16", "ON", "a2a3", [32767, -32768]),
        ("f16", "ON", "a5", [65504, -65504]),
        ("f8E4M3FN", "ON", "a5", [448, -448]),
    ],
)
def test_saturation(to, satmode, target, expected):
    assert converted(tcvt("f32", to, satmode=satmode), [70000, -70000] * 2, target) == expected * 2


def test_a2a3_always_saturates_to_i32():
    assert converted(tcvt("f32", "i32", satmode="OFF"), [1e10] * 4, "a2a3") == [2**31 - 1] * 4


def test_without_a_satmode_an_overflow_on_a5_depends_on_the_back_end():
    debugger = attempt(tcvt("i32", "ui8"), src=[-1, 0, 255, 256])
    assert [finding.kind for finding in debugger.findings] == ["target-dependent"]
    assert valid_part(debugger["%dst"]).tolist() == [[0, 0, 255, 255]]
    assert converted(tcvt("i32", "ui8", satmode="OFF"), [-1, 0, 255, 256]) == [255, 0, 255, 0]


def test_saturating_turns_nan_into_zero():
    assert converted(tcvt("f32", "f8E5M2"), [np.nan, np.inf, 1, 0]) == [0, 57344, 1, 0]


def test_fp4_tiles_count_pairs():
    wide, packed = tile("1x64xbf16", "valid=1x4"), tile("1x32x!pto.f4E2M1x2", "valid=1x2")
    text = dps("tcvt", {"src": wide}, {"packed": packed}) + dps("tcvt", {"packed": packed}, {"dst": wide})
    assert converted(text, [0.5, -2.5, 3.25, 100]) == [0.5, -2, 3, 6]


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        (tcvt("f32", "f8E5M2"), "a2a3", "has a conversion"),
        (tcvt("f16", "f8E5M2"), "a5", "has a conversion"),
        (tcvt("f32", "i8"), "a5", "has a conversion"),
        (tcvt("f16", "i8", tmp=tile("1x32xi8")), "a2a3", "tmp has room"),
        (
            dps("tcvt", {"src": tile("2x16xf32")}, {"dst": tile("2x16xf16", "valid=1x16")}),
            "a5",
            "valid region",
        ),
    ],
)
def test_operand_rules(text, target, words):
    assert words in attempt(text, target).findings[0].message
