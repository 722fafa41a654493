import numpy as np
import pytest
from support import attempt, dps, run, tile, valid_part

HALVES, WORDS = [0x0102, 0x0105, 0xFF02, 0x0102], [0xF1020304, 0xF1020309, 0xF1020704, 0x05020304]
BINS, COLUMN = {"dst": tile("1x256xui32")}, tile("1x1xui8", "blayout=col_major")


def cumulative(digits):
    return [[sum(digit <= limit for digit in digits) for limit in range(256)]]


def of_halves(attribute):
    return dps("thistogram", {"src": tile("1x16xui16", "valid=1x4"), "idx": COLUMN}, BINS, attribute)


@pytest.mark.parametrize(
    ("attribute", "digits"),
    [("", [1, 1, 255, 1]), ("{byte = 0 : i32}", [2, 5, 2]), ("{isMSB = false}", [2, 5, 2])],
)
def test_16_bit_elements(attribute, digits):
    assert valid_part(run(of_halves(attribute), src=HALVES, idx=[1])["%dst"]).tolist() == cumulative(digits)


@pytest.mark.parametrize(
    ("byte", "digits"), [(3, [0xF1] * 3 + [5]), (2, [2] * 3), (1, [3, 3, 7]), (0, [4, 9])]
)
def test_32_bit_elements_are_filtered_by_every_higher_byte(byte, digits):
    rows = max(3 - byte, 1)
    ins = {"src": tile("1x32xui32", "valid=1x4"), "idx": tile(f"{rows}x32xui8", f"valid={rows}x4")}
    higher = np.array([0xF1, 2, 3], "u1")[:rows, None].repeat(4, axis=1)
    result = run(dps("thistogram", ins, BINS, f"{{byte = {byte} : i32}}"), src=WORDS, idx=higher)["%dst"]
    assert valid_part(result).tolist() == cumulative(digits)


def test_the_byte_must_exist():
    assert "byte is one that" in attempt(of_halves("{byte = 2 : i32}")).findings[0].message
