import pytest
from shaped_programs import value_of


def rounded(mode):
    return f"round_mode = #hfusion.round_mode<{mode}>"


SATURATE = "enable_saturate = true"
SIGNED_TO_UNSIGNED = "unsigned_mode = #hfusion.unsigned_mode<si2ui>"


@pytest.mark.parametrize(
    ("op", "modes", "source", "to", "numbers", "expected"),
    [
        ("fptosi", rounded("rint"), "f32", "i32", [2.5, -3.5], [2, -4]),
        ("fptosi", rounded("ceil"), "f32", "i32", [2.25, -3.5], [3, -3]),
        ("fptosi", SATURATE, "f32", "i8", [300, -300], [127, -128]),
        ("fptoui", SATURATE, "f32", "i8", [300, -300], [-1, 0]),
        ("truncf", rounded("floor"), "f32", "f16", [2049.5, -2048.5], [2048, -2050]),
        ("truncf", SATURATE, "f32", "f16", [1e6, 1], [65504, 1]),
        ("sitofp", rounded("trunc"), "i32", "f16", [2051, -2051], [2050, -2050]),
        ("extsi", rounded("rint"), "i8", "i32", [-1, 5], [-1, 5]),
        ("trunci", "enable_saturate = false", "i32", "i8", [300, -200], [44, 56]),
        ("trunci", SATURATE, "i32", "i8", [300, -200], [127, -128]),
        ("trunci", f"{SATURATE}, {SIGNED_TO_UNSIGNED}", "i32", "i8", [300, -200], [-1, 0]),
    ],
)
def test_the_modes_of_a_vector_function(op, modes, source, to, numbers, expected):
    body = f"%r = arith.{op} %a {{{modes}}} : vector<2x{source}> to vector<2x{to}>"
    assert value_of("%r", f"%a: vector<2x{source}>", body, a=numbers) == expected


@pytest.mark.parametrize(("modes", "expected"), [("", [3, -1]), (rounded("floor"), [2, -1])])
def test_round(modes, expected):
    body = f"%r = math.round %a {{{modes}}} : vector<2xf32>"
    assert value_of("%r", "%a: vector<2xf32>", body, a=[2.5, -0.5]) == expected
