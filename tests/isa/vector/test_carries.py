import numpy as np
import pytest
from registers import complaint, compute, lanes, register, vreg

TOP = 2**32 - 1
LHS, RHS, CARRY = [TOP, TOP, 5, 5, 0, 7], [1, 0, 5, 5, 1, 3], [0, 1, 0, 1, 1, 0]
MASK = "!pto.mask<b32>"


@pytest.mark.parametrize("dtype", ["u4", "i4"])
@pytest.mark.parametrize(
    ("name", "sums", "carries"),
    [
        ("vaddc", [0, TOP, 10, 10, 1, 10], [0]),
        ("vaddcs", [0, 0, 10, 11, 2, 10], [0, 1]),
        ("vsubc", [TOP - 1, TOP, 0, 0, TOP, 4], [0, 1, 2, 3, 5]),
        ("vsubcs", [TOP - 2, TOP, TOP, 0, TOP, 3], [0, 1, 3, 5]),
    ],
)
def test_carries_are_unsigned(dtype, name, sums, carries):
    sources = [register(numbers, "u4").view(dtype) for numbers in (LHS, RHS)]
    if name.endswith("s"):
        sources.append(lanes(64, np.flatnonzero(CARRY)))
    to = [vreg("ui32" if dtype == "u4" else "i32"), MASK]
    result, carry = compute(name, *sources, lanes(64, slice(6)), to=to)
    assert result.view("u4").tolist() == sums + [0] * 58
    assert (carry == lanes(64, carries)).all()


@pytest.mark.parametrize(
    ("element", "dtype", "a", "b"), [("i32", "i4", -(2**30), 5), ("ui32", "u4", TOP, TOP)]
)
def test_vmull(element, dtype, a, b):
    low, high = compute(
        "vmull", register([a], dtype), register([b], dtype), lanes(64, 0), to=[vreg(element)] * 2
    )
    assert (int(high[0]) << 32) + int(low.view("u4")[0]) == a * b
    assert not low[1:].any()
    assert not high[1:].any()


def test_rules():
    short, wide = register([1], "i2"), register([1], "i4")
    assert "lhs holds i32 or ui32" in complaint("vaddc", short, short, lanes(128), to=[vreg("i16"), MASK])
    assert "its 2 results" in complaint("vaddc", wide, wide, lanes(64))
