"""arith and math, on scalars and on tensors."""

import math
import re

import numpy as np
import pytest
from support import attempt, only_finding, run


def evaluate(text, **args):
    return run(text, **args)["%r"].array.tolist()


INTEGER_CASES = [
    ("addi", 100, 100, -56),
    ("subi", -100, 100, 56),
    ("muli", 20, 13, 4),
    ("andi", 12, 10, 8),
    ("ori", 12, 10, 14),
    ("xori", 12, -1, -13),
    ("shli", 3, 6, -64),
    ("shrsi", -8, 1, -4),
    ("shrui", -8, 1, 124),
    ("maxsi", -100, 100, 100),
    ("minsi", -100, 100, -100),
    ("maxui", -100, 100, -100),
    ("minui", -100, 100, 100),
    ("divsi", -7, 2, -3),
    ("divui", -7, 2, 124),
    ("floordivsi", -7, 2, -4),
    ("ceildivsi", -7, 2, -3),
    ("ceildivui", -7, 2, 125),
    ("remsi", -7, 2, -1),
    ("remui", -7, 10, 9),
]


@pytest.mark.parametrize(("name", "a", "b", "expected"), INTEGER_CASES)
def test_integer_arithmetic(name, a, b, expected):
    assert evaluate(f"%r = arith.{name} %a, %b : i8", a=a, b=b) == expected
    assert evaluate(f"%r = arith.{name} %a, %b : tensor<1xi8>", a=[a], b=[b]) == [expected]


@pytest.mark.parametrize(
    ("name", "types", "expected"),
    [
        ("addui_extended", "i8, i1", [2, True]),
        ("mulsi_extended", "i8", [-3, -1]),
        ("mului_extended", "i8", [-3, 2]),
    ],
)
def test_extended_arithmetic(name, types, expected):
    scalars = f"""
    %a = arith.constant -1 : i8
    %b = arith.constant 3 : i8
    %low, %high = arith.{name} %a, %b : {types}
    """
    tensors = re.sub(
        r"\b(i8|i1)\b", r"tensor<1x\1>", re.sub(r"constant (\S+)", r"constant dense<\1>", scalars)
    )
    for debugger in map(run, (scalars, tensors)):
        assert [debugger[half].array.item() for half in ("%low", "%high")] == expected


def test_division_by_zero_is_undefined():
    debugger = attempt("%r = arith.divsi %a, %b : i32", a=1, b=0)
    assert [finding.kind for finding in debugger.findings] == ["divide-by-zero"]
    assert not debugger["%r"].defined


@pytest.mark.parametrize("predicate", ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"])
def test_cmpi(predicate):
    expected = predicate in ("ne", "slt", "sle", "ugt", "uge")
    assert evaluate(f"%r = arith.cmpi {predicate}, %a, %b : i32", a=-1, b=1) == expected


@pytest.mark.parametrize(
    ("predicate", "less_equal_greater_nan"),
    {
        "false": "0000",
        "oeq": "0100",
        "ogt": "0010",
        "oge": "0110",
        "olt": "1000",
        "ole": "1100",
        "one": "1010",
        "ord": "1110",
        "ueq": "0101",
        "ugt": "0011",
        "uge": "0111",
        "ult": "1001",
        "ule": "1101",
        "une": "1011",
        "uno": "0001",
        "true": "1111",
    }.items(),
)
def test_cmpf(predicate, less_equal_greater_nan):
    result = evaluate(f"%r = arith.cmpf {predicate}, %a, %b : tensor<4xf32>", a=[0, 1, 2, np.nan], b=[1] * 4)
    assert result == [bit == "1" for bit in less_equal_greater_nan]


@pytest.mark.parametrize(
    ("name", "types", "a", "expected"),
    [
        ("arith.extsi", "i8 to i32", -1, -1),
        ("arith.extsi", "i1 to i32", True, -1),
        ("arith.extui", "i8 to i32", -1, 255),
        ("arith.trunci", "i32 to i8", 384, -128),
        ("arith.trunci", "i32 to i1", 2, False),
        ("arith.index_cast", "i32 to index", -1, -1),
        ("arith.index_castui", "i32 to index", -1, 2**32 - 1),
        ("arith.extf", "f16 to f32", 1.5, 1.5),
        ("arith.truncf", "f32 to f16", 2049, 2048),
        ("arith.sitofp", "i8 to f32", -1, -1),
        ("arith.sitofp", "i1 to f32", True, -1),
        ("arith.uitofp", "i8 to f32", -1, 255),
        ("arith.fptosi", "f32 to i32", -2.75, -2),
        ("arith.fptoui", "f32 to i8", 255.5, -1),
        ("arith.bitcast", "f32 to i32", 1, 0x3F800000),
        ("builtin.unrealized_conversion_cast", "i8 to ui8", -1, 255),
    ],
)
def test_casts(name, types, a, expected):
    assert evaluate(f"%r = {name} %a : {types}", a=a) == expected


SAME_IN_PYTHON = (
    "exp exp2 expm1 log log2 log10 log1p sqrt cbrt erf sin cos tan sinh cosh tanh asin acos atan asinh atanh"
)


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        *[(f"math.{name}", [0.75], getattr(math, name)(0.75)) for name in SAME_IN_PYTHON.split()],
        ("math.acosh", [2], math.acosh(2)),
        ("math.rsqrt", [4], 0.5),
        ("math.absf", [-2], 2),
        ("math.floor", [-2.5], -3),
        ("math.ceil", [-2.5], -2),
        ("math.trunc", [-2.75], -2),
        ("math.round", [-2.5], -3),
        ("math.roundeven", [-2.5], -2),
        ("math.powf", [4, 1.5], 8),
        ("mathExt.divfhp", [1, 3], 1 / 3),
        ("math.atan2", [1, -1], 0.75 * math.pi),
        ("math.copysign", [2, -1], -2),
        ("math.fma", [1 + 2**-12, 1 + 2**-12, -1], 2**-11 + 2**-24),
        ("arith.negf", [2], -2),
        ("arith.addf", [2**24, 1], 2**24),
        ("arith.subf", [1, 3], -2),
        ("arith.mulf", [1.5, 3], 4.5),
        ("arith.divf", [3, 2], 1.5),
        ("arith.remf", [-7, 2], -1),
        ("arith.maximumf", [1, np.nan], np.nan),
        ("arith.minimumf", [1, np.nan], np.nan),
        ("arith.maxnumf", [1, np.nan], 1),
        ("arith.minnumf", [np.nan, 1], 1),
    ],
)
def test_float_arithmetic(name, operands, expected):
    args = dict(zip("abc", operands, strict=False))
    text = f"%r = {name} {', '.join(f'%{name}' for name in args)} : f32"
    assert evaluate(text, **args) == pytest.approx(expected, rel=2e-7, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "expected"), [("isnan", [0, 0, 1]), ("isinf", [0, 1, 0]), ("isfinite", [1, 0, 0])]
)
def test_classifying_gives_bools(name, expected):
    result = run(f"%r = math.{name} %a : tensor<3xf32>", a=[1, np.inf, np.nan])["%r"].array
    assert (result.dtype, result.tolist()) == (bool, expected)


@pytest.mark.parametrize(
    ("text", "args", "expected"),
    [
        ("math.absi %a : i32", {"a": -3}, 3),
        ("math.fpowi %a, %b : f32, i32", {"a": 2, "b": -2}, 0.25),
        ("arith.select %c, %a, %b : i32", {"c": False, "a": 1, "b": 2}, 2),
        ("arith.constant 255 : i8", {}, -1),
        ("arith.constant true", {}, True),
        ("arith.constant 0xFF800000 : f32", {}, -np.inf),
        ("arith.constant dense<2.5> : tensor<2xf16>", {}, [2.5, 2.5]),
        ("arith.constant dense<[[1], [2]]> : tensor<2x1xi32>", {}, [[1], [2]]),
    ],
)
def test_other_ops(text, args, expected):
    assert evaluate(f"%r = {text}", **args) == expected


def test_select_on_tensors():
    text = """func.func @f(%c: tensor<2xi1>, %a: tensor<2xi32>, %b: tensor<2xi32>) {
      %r = arith.select %c, %a, %b : tensor<2xi1>, tensor<2xi32>
      return
    }"""
    assert evaluate(text, c=[1, 0], a=[1, 2], b=[3, 4]) == [1, 4]


def test_a_constant_must_fit_its_type():
    assert only_finding("%r = arith.constant 256 : i8").kind == "constraint"


@pytest.mark.parametrize(
    ("base", "exponent", "expected"),
    [(3, 4, 81), (-2, 3, -8), (5, 0, 1), (2, -1, 0), (-1, -3, -1), (1, -2, 1)],
)
def test_integer_powers(base, exponent, expected):
    assert evaluate("%r = math.ipowi %a, %b : i32", a=base, b=exponent) == expected
