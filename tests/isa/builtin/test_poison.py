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
