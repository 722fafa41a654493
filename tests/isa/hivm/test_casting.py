import numpy as np
import pytest
from hivm_support import assert_gives, program
from numpy import float16, float32, int8, int16, int32
from support import attempt, run

HALVES = float32([-2.5, -0.75, 0.5, 1.5, 2.5])
TRUNC = "round_mode = <trunc>"


@pytest.mark.parametrize("dtype", [int32, float32])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("rint", [-2, -1, 0, 2, 2]),
        ("round", [-3, -1, 1, 2, 3]),
        ("floor", [-3, -1, 0, 1, 2]),
        ("ceil", [-2, 0, 1, 2, 3]),
        ("trunc", [-2, 0, 0, 1, 2]),
    ],
)
def test_rounding_modes(dtype, mode, expected):
    assert_gives(dtype(expected), "vcast", [HALVES], f"round_mode = <{mode}>")


@pytest.mark.parametrize(
    ("attributes", "source", "tail", "expected"),
    [
        ("", float32([2048.5, 2050]), "round_mode = <odd>", float16([2050, 2050])),
        ("", int32([300, -129]), "round_mode = <truncwithoverflow>", int8([44, 127])),
        ("", int8([-1]), "cast = <cast_unsigned>", int32([255])),
        ("", float16([200]), "cast = <cast_unsigned>", int8([-56])),
        ("", float32([1]), "cast = <bitcast>", int32([0x3F800000])),
        ("", np.bool_([1, 0]), "", float16([1, 0])),
        ("", int16([256, 0]), "", np.bool_([1, 0])),
        ("{enable_saturate = true}", int32([300]), TRUNC, int8([127])),
        ("{enable_overflow = true, enable_saturate = false}", int32([300]), TRUNC, int8([44])),
        ('{overflow_mode = "saturate", saturate_dst_unsigned}', int32([300, -4]), TRUNC, int8([-1, 0])),
        ("{hivm.unsigned_mode = #hivm.unsigned_mode<ui2si>}", int8([-1]), "", int16([255])),
    ],
)
def test_casts(attributes, source, tail, expected):
    assert_gives(expected, f"vcast {attributes}", [source], tail)


@pytest.mark.parametrize(("mode", "expected"), [("trunc", 44), ("saturate", 127)])
def test_a_mark_gives_the_overflow_mode(mode, expected):
    text, args = program("vcast", [float32([300])], [int8([0])])
    marked = f'{text}\nannotation.mark %result0 {{overflow_mode = "{mode}"}} : tensor<1xi8>'
    assert run(marked, **args)["%result0"].array == expected


@pytest.mark.parametrize(
    ("target", "source", "expected"), [("a2a3", int32, 32767), ("a5", int32, 4464), ("a5", float32, 32767)]
)
def test_overflow_that_the_op_leaves_open_is_reported(target, source, expected):
    text, args = program("vcast", [source([70000])], [int16([0])])
    debugger = attempt(text, target, **args)
    assert debugger["%result0"].array == expected
    assert [finding.kind for finding in debugger.findings] == ["target-dependent"]


@pytest.mark.parametrize(
    ("source", "tail", "expected", "lacking"),
    [
        (HALVES, "round_mode = <odd>", int32([-3, -1, 1, 1, 3]), ["a2a3", "a5"]),
        (int32([7]), "", float16([7]), ["a2a3", "a5"]),
        (int32([7]), TRUNC, int8([7]), ["a2a3"]),
        (int8([-1]), "cast = <cast_unsigned>", int16([255]), ["a2a3"]),
        (int8([-1]), "", int16([-1]), []),
    ],
)
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_a_cast_that_the_compiler_lacks_runs_with_a_warning(source, tail, expected, lacking, target):
    text, args = program("vcast", [source], [expected], tail)
    debugger = attempt(text, target, **args)
    assert [finding.severity for finding in debugger.findings] == (["warning"] if target in lacking else [])
    np.testing.assert_array_equal(debugger["%result0"].array, expected)


def through_i4(options, more=""):
    return f"""%n = memref.alloc() : memref<4xi4>
    hivm.hir.vcast {options} ins(%x : memref<4xf16>) outs(%n : memref<4xi4>) round_mode = <floor>
    hivm.hir.vcast ins(%n : memref<4xi4>) outs(%x : memref<4xf16>)
    {more}"""


@pytest.mark.parametrize(("option", "want"), [("saturate", [-8, -1, 6, 7]), ("overflow", [7, -1, 6, -7])])
def test_to_i4_and_back(option, want):
    debugger = run(through_i4(f"{{enable_{option} = true}}"), x=np.float16([-9, -0.5, 6.5, 9]))
    assert debugger["%x"].array.tolist() == want


def test_i4_has_no_address():
    text = through_i4("", "%at = arith.constant 0 : i64\n%p = hivm.hir.pointer_cast(%at) : memref<4xi4>")
    assert attempt(text, x=np.zeros(4, np.float16)).findings[0].kind == "unsupported"


@pytest.mark.parametrize(("name", "value"), [("f8E4M3FNUZ", 2.0), ("f8E5M2FNUZ", 4.0)])
def test_floats_with_one_zero(name, value):
    text = f"""%f = hivm.hir.bitcast %x : tensor<2xi8> -> tensor<2x{name}>
    %y = arith.extf %f : tensor<2x{name}> to tensor<2xf32>"""
    np.testing.assert_array_equal(run(text, x=np.int8([0x48, -128]))["%y"].array, [value, np.nan])
