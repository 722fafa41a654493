"""Integer and microscaled quantisation."""

import ml_dtypes
import numpy as np
import pytest
from support import attempt, dps, only_finding, run, tile, valid_part

SOURCE = tile("8x32xf32", "valid=2x4")
COLUMN = tile("8x1xf32", "valid=2x1", "blayout=col_major")
NUMBERS = [[0.25, 0.75, -100, 100], [1, 2, 3, -4]]


@pytest.mark.parametrize(
    ("kind", "element", "offset", "expected"),
    [
        ("INT8_SYM", "i8", {}, [[0, 2, -128, 127], [10, 20, 30, -40]]),
        ("INT8_ASYM", "ui8", {"offset": [[100], [1]]}, [[100, 102, 0, 255], [11, 21, 31, 0]]),
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_tquant(kind, element, offset, expected, target):
    ins = {"src": SOURCE, "fp": COLUMN} | dict.fromkeys(offset, COLUMN)
    text = dps(
        "tquant",
        ins,
        {"dst": tile(f"8x32x{element}", "valid=2x4")},
        f"{{quant_type = #pto<quant_type {kind}>}}",
    )
    debugger = run(text, target, src=NUMBERS, fp=[[2], [10]], **offset)
    assert valid_part(debugger["%dst"]).tolist() == expected
    assert debugger["%src"].defined[:2, :4].any() == (target == "a5")


def test_tdequant():
    ins = {"src": tile("8x32xi8", "valid=2x4"), "scale": COLUMN, "offset": COLUMN}
    debugger = run(
        dps("tdequant", ins, {"dst": SOURCE}),
        src=[[-128, 0, 1, 127]] * 2,
        scale=[[0.5], [2]],
        offset=[[1], [0]],
    )
    assert valid_part(debugger["%dst"]).tolist() == [[-64.5, -0.5, 0, 63], [-256, 0, 2, 254]]


def mx(src, dst, groups, options="", kind="MXFP8", exp=None):
    element = src.rpartition("x")[2]
    shape, _, valid = groups.partition(" ")
    fields = [valid] * bool(valid)
    outs = {
        "dst": tile(dst),
        "exp": exp or tile(f"{shape}xui8", *fields),
        "max": tile(f"{shape}x{element}", *fields),
        "scaling": tile(f"{shape}x{element}", *fields),
    }
    return dps("tquant.mx", {"src": tile(src)}, outs, f"{{quant_type = #pto<quant_type {kind}>{options}}}")


DOWN = ", grpAxis = #pto<mx_group_axis axis0>"
NV = ", quantScaleAlg = #pto<quant_scale_alg nv>"
ROWS = np.outer([1, 500, 0], np.linspace(-1, 0.5, 32)).astype("f4")


@pytest.mark.parametrize(("algorithm", "shifts"), [("", [8, 0, 127]), (NV, [8, -1, 127])])
def test_groups_along_rows(algorithm, shifts):
    debugger = run(mx("3x32xf32", "3x32xi8", "1x64 valid=1x3", algorithm), src=ROWS)
    assert valid_part(debugger["%max"]).tolist() == [[1, 500, 0]]
    assert valid_part(debugger["%exp"]).tolist() == [[127 - shift for shift in shifts]]
    assert valid_part(debugger["%scaling"]).tolist() == [[2.0**shift for shift in shifts]]
    expected = np.ldexp(ROWS, np.array(shifts)[:, None]).clip(-448, 448).astype(ml_dtypes.float8_e4m3fn)
    assert (valid_part(debugger["%dst"]) == expected.view("i1")).all()


def test_a_nan_marks_its_group():
    debugger = attempt(mx("32x32xf32", "32x32xi8", "1x32", DOWN), src=np.diag([np.nan] + [256] * 31))
    assert valid_part(debugger["%exp"]).tolist() == [[255] + [127] * 31]


def test_interleaved_fp4_down_columns():
    numbers = np.repeat([[3.0], [-48.0]], 32, axis=0) * np.ones(64)
    text = mx(
        "64x64xbf16",
        "64x32x!pto.f4E2M1x2",
        "2x64",
        DOWN + ", interleave = true",
        "MXFP4_E2M1",
        tile("1x128xui8"),
    )
    back = dps("tcvt", {"dst": tile("64x32x!pto.f4E2M1x2")}, {"wide": tile("64x64xbf16")})
    debugger = run(text + back, src=numbers.tolist())
    assert valid_part(debugger["%exp"]).tolist() == [[126, 130] * 64]
    assert (valid_part(debugger["%wide"]) == 6 * np.sign(numbers)).all()


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        (mx("32x32xf32", "32x32xi8", "1x32", DOWN), "a2a3", "the target is a5"),
        (mx("16x32xf32", "16x32xi8", "1x32", DOWN), "a5", "whole groups"),
        (mx("32x32xf32", "32x32xi8", "2x32", DOWN), "a5", "for each group"),
        (mx("32x32xf32", "32x32xi8", "1x32"), "a5", "whole vectors of scales"),
    ],
)
def test_microscaling_rules(text, target, words):
    assert words in only_finding(text, target).message


@pytest.mark.parametrize(
    ("name", "element", "to", "scale", "expected"),
    [
        ("taddreluconv", "f16", "i8", {}, [0, 5, 127, 127]),
        ("tsubreluconv", "f32", "f16", {}, [0, 1, 0, 20000]),
        ("tadddeqrelu", "i32", "f16", {"s": 2.5}, [0, 12.5, 500, 65504]),
    ],
)
def test_fused_narrowing(name, element, to, scale, expected):
    source, dst = (tile(f"1x32x{each}", "valid=1x4") for each in (element, to))
    text = dps(name, {"a": source, "b": source} | dict.fromkeys(scale, "f32"), {"dst": dst})
    debugger = run(text, a=[-5, 3, 100, 30000], b=[1, 2, 100, 10000], **scale)
    assert valid_part(debugger["%dst"]).tolist() == [expected]
