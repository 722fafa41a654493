import numpy as np
import pytest
from support import run
from transfers import BYTES, assert_stores, buffers, function

PAIRS = [("int64_t", "uint32_t", "u4"), ("complex64", "float", "u4"), ("complex32", "half", "u2")]


def half(register, number, type="uint32_t"):
    return f"(RegTensor<{type}>&){register}.reg[{number}]"


@pytest.mark.parametrize(("type", "part", "dtype"), PAIRS)
def test_reg_1_holds_the_high_halves(type, part, dtype):
    body = f"LoadAlign(r, src); StoreAlign((__ubuf__ {part}*)to, {half('r', 1, part)}, all);"
    assert_stores(BYTES[:512].view(dtype)[1::2], body, type, "Two")


@pytest.mark.parametrize(("type", "part", "dtype"), PAIRS)
def test_a_register_is_filled_half_by_half(type, part, dtype):
    body = f"""LoadAlign({half("r", 0, part)}, (__ubuf__ {part}*)from);
               LoadAlign({half("r", 1, part)}, (__ubuf__ {part}*)(from + 256)); StoreAlign(dst, r, all);"""
    assert_stores(BYTES[:512].view(dtype).reshape(2, -1).T, body, type, "Two")


def test_halves_can_be_assigned():
    body = "LoadAlign(r, src); s.reg[0] = r.reg[1]; s.reg[1] = r.reg[0]; StoreAlign(dst, s, all);"
    assert_stores(BYTES[:512].view("u4").reshape(-1, 2)[:, ::-1], body, "uint64_t", "Two")


def test_a_lane_with_one_half_set_is_undefined():
    debugger = run(function("LoadAlign(r, src); s.reg[0] = r.reg[1];", "uint64_t", "Two"), **buffers())
    assert not np.any(debugger["s"].defined)


def test_a_single_register_is_its_own_reg_0():
    assert_stores(BYTES[:256], f"LoadAlign({half('r', 0, 'T')}, src); StoreAlign(dst, r, all);", "float")
