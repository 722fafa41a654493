import numpy as np
import pytest

from ptodbg.isa.units.fixpipe import drain, shared_out
from ptodbg.machine.cells import Cells
from ptodbg.numerics.elements import f16, f32, i8, i16, i32, u8, u64


def word(scale, offset=0, signed=True):
    return Cells.of(int(np.float32(scale).view("u4")) | (offset & 0x1FF) << 37 | signed << 46, u64)


@pytest.mark.parametrize(
    ("to", "quant", "expected"),
    [
        (i8, word(0.5), [2, 4, -2, 127, -128]),
        (i8, word(0.5, offset=-200), [-128, -128, -128, 55, -128]),
        (u8, word(0.5, offset=10, signed=False), [12, 14, 8, 255, 0]),
        (f16, word(100), [500, 700, -500, 65504, -65504]),
        (f32, word(1 + 2**-11), [5, 7, -5, 1000, -1000]),
        (f32, Cells.of([1, 2, 3, 4, 5], f32), [5, 14, -15, 4000, -5000]),
    ],
)
def test_scaling(to, quant, expected):
    assert drain(Cells.of([5, 7, -5, 1000, -1000], i32), to, quant).numbers.tolist() == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [-4, np.inf, np.nan]),
        ({"saturation": "sat"}, [-4, 65504, 0]),
        ({"saturation": "preserve_nan"}, [-4, 65504, np.nan]),
        ({"relu": True, "clip": Cells.of(6, f16)}, [0, 6, np.nan]),
        ({"slope": Cells.of(0.25, f32)}, [-1, np.inf, np.nan]),
    ],
)
def test_activation_and_narrowing(options, expected):
    with np.errstate(all="ignore"):
        np.testing.assert_equal(drain(Cells.of([-4, 1e6, np.nan], f32), f16, **options).numbers, expected)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("single_mode_vec0", {0: [[1, 2], [3, 4]]}),
        ("single_mode_vec1", {1: [[1, 2], [3, 4]]}),
        ("dual_mode_split_m", {0: [[1, 2]], 1: [[3, 4]]}),
        ("dual_mode_split_n", {0: [[1], [3]], 1: [[2], [4]]}),
    ],
)
def test_sharing_between_vector_cores(mode, expected):
    shares = shared_out(Cells.of([[1, 2], [3, 4]], i32), mode)
    assert {subblock: share.numbers.tolist() for subblock, share in shares.items()} == expected


def test_i32_is_shifted_on_its_way_to_i16():
    words = Cells.of([0, 1 << 32, 15 << 32, 0], u64)
    assert drain(Cells.of([7, -7, 1 << 20, 1 << 20], i32), i16, words).numbers.tolist() == [3, -2, 16, 32767]
