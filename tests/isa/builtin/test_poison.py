import pytest
from support import attempt, kinds


@pytest.mark.parametrize("type", ["i8", "tensor<2xi8>"])
@pytest.mark.parametrize(
    ("op", "a", "b", "is_poison"),
    [
        ("addi %a, %b overflow<nsw>", 127, 1, True),
        ("addi %a, %b overflow<nuw>", 127, 1, False),
        ("addi %a, %b", 127, 1, False),
        ("subi %a, %b overflow<nsw, nuw>", 1, 2, True),
        ("muli %a, %b overflow<nsw>", -64, 2, False),
        ("shli %a, %b overflow<nsw>", 64, 1, True),
        ("shli %a, %b", 1, 7, False),
        ("shli %a, %b", 1, 8, True),
        ("shrui %a, %b", 1, -1, True),
    ],
)
def test_a_poison_result_is_warned_of(op, a, b, is_poison, type):
    found = kinds(attempt(f"%r = arith.{op} : {type}", a=a, b=b))
    assert found == (["target-dependent"] if is_poison else [])


@pytest.mark.parametrize(
    ("op", "a", "to", "is_poison"),
    [
        ("fptosi", 127.9, "i8", False),
        ("fptosi", 128.0, "i8", True),
        ("fptosi", -128.9, "i8", False),
        ("fptosi", 2.0**63, "i64", True),
        ("fptosi", float("nan"), "i32", True),
        ("fptoui", -0.9, "i8", False),
        ("fptoui", -1.0, "i8", True),
        ("fptoui", 255.0, "i8", False),
    ],
)
def test_a_float_that_the_integer_cannot_hold_is_poison(op, a, to, is_poison):
    found = kinds(attempt(f"%r = arith.{op} %a : f32 to {to}", a=a))
    assert found == (["target-dependent"] if is_poison else [])
