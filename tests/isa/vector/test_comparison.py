import numpy as np
import pytest
from registers import E4M3, complaint, compute, lanes, register

MASK = "!pto.mask<b32>"


@pytest.mark.parametrize(("name", "two"), [("vcmp", register([2], "f4")), ("vcmps", np.float32(2))])
@pytest.mark.parametrize(
    ("mode", "true"),
    [("eq", [1]), ("ne", [0, 2, 3]), ("lt", [0]), ("le", [0, 1]), ("gt", [2]), ("ge", [1, 2])],
)
def test_modes(name, two, mode, true):
    result = compute(name, register([1, 2, 3, np.nan], "f4"), two, lanes(64, slice(4)), mode, to=MASK)
    assert (result == lanes(64, true)).all()


def test_the_register_says_whether_a_scalar_is_signed():
    assert compute("vcmps", register([5], "u4"), np.int32(-1), lanes(64), "lt", to=MASK).sum() == 64
    assert compute("vcmps", register([5], "i4"), np.int32(-1), lanes(64), "lt", to=MASK).sum() == 0


def test_vsel():
    result = compute("vsel", register([1], "i2"), register([2], "i2"), lanes(128, 1))
    assert result.tolist() == [2, 1] + [2] * 126


def test_rules():
    ones, tiny = register([1], "f4"), register([1], E4M3)
    assert "cmp_mode is eq" in complaint("vcmp", ones, ones, lanes(64), "near", to=MASK)
    assert "src0 holds" in complaint("vsel", tiny, tiny, lanes(256))
