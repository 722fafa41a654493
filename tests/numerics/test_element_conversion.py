"""Conversions against en_dtypes, ml_dtypes, and a search through every number of the type."""

import en_dtypes
import numpy as np
import pytest

from ptodbg.numerics import elements as e
from ptodbg.numerics.conversion import Rounding, decode, encode

CODES = np.arange(256, dtype=np.uint8)
SMALL_FLOATS = [e.f16, e.bf16, e.f8e4m3, e.f8e5m2, e.hif8, e.f4e2m1x2, e.f4e1m2x2]
TABLES = [
    (e.hif8, en_dtypes.hifloat8),
    (e.f4e2m1x2, en_dtypes.float4_e2m1),
    (e.f4e1m2x2, en_dtypes.float4_e1m2),
]


@pytest.fixture(autouse=True)
def _as_while_running():
    with np.errstate(all="ignore"):
        yield


def finite_numbers(element):
    stored = np.arange(2**element.bits).astype(element.unsigned.dtype).view(element.dtype)
    numbers = decode(stored, element).astype(np.float64)
    return np.unique(numbers[np.isfinite(numbers)])


def between(element):
    """Each number of the type, and the quarters of the gap to the next."""
    numbers = finite_numbers(element)
    return (numbers[:-1, None] + np.diff(numbers)[:, None] * [0, 0.25, 0.5, 0.75]).ravel()


def round_trip(numbers, element, *rounding, **options):
    return decode(encode(numbers, element, *rounding, **options), element)


@pytest.mark.parametrize(("element", "reference"), TABLES, ids=str)
def test_tables_match_en_dtypes(element, reference):
    expected = CODES[: len(element.table)].view(reference).astype(np.float32)
    np.testing.assert_array_equal(element.table, expected)


def test_hifloat8_rounds_as_en_dtypes_does():
    numbers = np.append(between(e.hif8), [40959, 40960, 1e6, -np.inf, np.nan]).astype(np.float32)
    expected = numbers.astype(en_dtypes.hifloat8).view(np.uint8)
    np.testing.assert_array_equal(encode(numbers, e.hif8, Rounding.NEAREST_AWAY), expected)


@pytest.mark.parametrize(("element", "reference"), TABLES[1:], ids=str)
def test_fp4_rounds_as_en_dtypes_does_away_from_ties(element, reference):
    numbers = np.append(between(element)[1::2], [100, -100]).astype(np.float32)
    np.testing.assert_array_equal(round_trip(numbers, element), numbers.astype(reference).astype(np.float32))


@pytest.mark.parametrize("element", SMALL_FLOATS[:4], ids=str)
def test_nearest_even_matches_the_types_own_cast(element):
    numbers = between(element)
    expected = numbers.astype(np.float32).astype(element.dtype)
    np.testing.assert_array_equal(encode(numbers, element).view(np.uint8), expected.view(np.uint8))


@pytest.mark.parametrize("element", SMALL_FLOATS, ids=str)
def test_directed_rounding_picks_the_right_neighbour(element):
    exact, numbers = finite_numbers(element), between(element)
    below, above = exact[np.searchsorted(exact, numbers, "right") - 1], exact[np.searchsorted(exact, numbers)]
    inner, outer = np.where(numbers < 0, above, below), np.where(numbers < 0, below, above)
    nearest = np.where(abs(numbers - inner) < abs(numbers - outer), inner, outer)
    expected = {
        Rounding.FLOOR: below,
        Rounding.CEIL: above,
        Rounding.TRUNCATE: inner,
        Rounding.NEAREST_AWAY: nearest,
    }
    for rounding, neighbours in expected.items():
        np.testing.assert_array_equal(round_trip(numbers, element, rounding), neighbours)


def test_rounding_to_odd_sets_the_last_bit_of_an_inexact_result():
    bits = encode(between(e.f16), e.f16, Rounding.ODD).view(np.uint16).reshape(-1, 4)
    assert (bits[:, 1:] & 1).all()


@pytest.mark.parametrize(
    ("rounding", "saturate", "expected"),
    [
        (Rounding.NEAREST_EVEN, False, [np.inf, -np.inf, np.inf]),
        (Rounding.NEAREST_EVEN, True, [65504, -65504, 65504]),
        (Rounding.TRUNCATE, False, [65504, -65504, np.inf]),
        (Rounding.FLOOR, False, [65504, -np.inf, np.inf]),
        (Rounding.CEIL, False, [np.inf, -65504, np.inf]),
    ],
)
def test_overflow(rounding, saturate, expected):
    assert encode([1e6, -1e6, np.inf], e.f16, rounding, saturate=saturate).tolist() == expected


@pytest.mark.parametrize("element", e.INTEGERS, ids=str)
def test_integers_wrap_or_saturate(element):
    numbers, (low, high) = [-(2**63), -300, -1, 200, 2**40, 2**62], element.limits
    for dtype in (np.int64, np.float64):
        source = np.array(numbers, dtype)
        assert encode(source, element).tolist() == [(n - low) % (high - low + 1) + low for n in numbers]
        assert encode(source, element, saturate=True).tolist() == [min(max(n, low), high) for n in numbers]


def test_a_long_integer_rounds_only_once():
    just_past_a_tie = np.array([2**60 + 2**36 + 1])
    assert encode(just_past_a_tie, e.f32).tolist() == [2**60 + 2**37]
    assert encode(np.array([2**60 + 1]), e.f32, Rounding.CEIL).tolist() == [2**60 + 2**37]


def test_the_first_of_a_packed_pair_is_the_low_nibble():
    assert encode([0.5, -6], e.f4e2m1x2).tolist() == [0xF1]
    assert round_trip(np.array([-8, 7]), e.i4x2).tolist() == [-8, 7]


def test_bf16_ties_away_from_f32_as_by_adding_half_a_unit():
    bits = (np.arange(1 << 16)[:, None] << 16 | [0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF]).astype(np.uint32)
    numbers = bits.view(np.float32)
    stored = encode(numbers, e.bf16, Rounding.NEAREST_AWAY)
    is_nan = np.isnan(numbers)
    np.testing.assert_array_equal(stored.view(np.uint16)[~is_nan], (bits + 0x8000 >> 16)[~is_nan])
    assert np.isnan(stored.astype(np.float32)[is_nan]).all()
