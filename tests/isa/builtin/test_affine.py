import pytest
from shaped_programs import complaint, value_of

PARAMETERS = "%i: index, %n: index"


@pytest.mark.parametrize(
    ("op", "results", "expected"),
    [
        ("apply", "d0 * 4 + s0 -1", -26),
        ("apply", "d0 - s0 - 2", -12),
        ("apply", "-d0 floordiv 2", 3),
        ("apply", "d0 floordiv s0", -3),
        ("apply", "d0 ceildiv s0", -2),
        ("apply", "d0 mod s0 * -2", -4),
        ("apply", "(d0 + 1) * (s0 - 1)", -12),
        ("min", "16, s0, -d0", 3),
        ("max", "0, d0", 0),
    ],
)
def test_expressions(op, results, expected):
    body = f"%r = affine.{op} affine_map<(d0)[s0] -> ({results})>(%i)[%n]"
    assert value_of("%r", PARAMETERS, body, i=-7, n=3) == expected


def test_the_generic_form():
    body = '%r = "affine.apply"(%i, %n) <{map = affine_map<(d0)[s0] -> (d0 - s0)>}> : (index, index) -> index'
    assert value_of("%r", PARAMETERS, body, i=5, n=3) == 2


def test_an_undefined_operand_gives_an_undefined_result():
    body = """%t = tensor.empty() : tensor<index>
        %u = tensor.extract %t[] : tensor<index>
        %r = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%u]"""
    assert value_of("%r", "", body) is None


@pytest.mark.parametrize(
    ("results", "kind"),
    [("d0 mod s0", "divide-by-zero"), ("d0 +", "constraint"), ("d1", "constraint"), ("d0, s0", "constraint")],
)
def test_mistakes(results, kind):
    body = f"%r = affine.apply affine_map<(d0)[s0] -> ({results})>(%i)[%n]"
    assert complaint(PARAMETERS, body, n=0).startswith(kind)
