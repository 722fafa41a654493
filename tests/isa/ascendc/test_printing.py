import re

import numpy as np
import pytest
from reg_calls import compute
from support import run


def numbers_below_the_heading(output):
    return [float(word) for word in re.findall(r"-?[\d.]+", output.partition("\n")[2])]


@pytest.mark.parametrize("name", ["printf", "PRINTF"])
def test_printf(name):
    assert compute(f'{name}("%d of %s", 3, "four")', a="float").output.rstrip() == "3 of four"


@pytest.mark.parametrize("call", ["asc_dump_reg(a, 42, 3)", "asc_dump_ubuf((__ubuf__ float*)aAddr, 42, 3)"])
def test_a_dump_shows_its_tag_and_the_first_elements(call):
    output = compute(call, a=("float", [1.5, -2, 3, 4])).output
    assert "desc=42" in output
    assert numbers_below_the_heading(output) == [1.5, -2, 3]


def test_a_format_in_ub_and_a_pointer():
    text = """class Host : public EagerExecuteOp {};
    __global__ __aicore__ void kernel(__gm__ float* x) {
        __ca__ fp8_e5m2_t unused[512];
        __ubuf__ const char* format = "%d at %p";
        printf(format, 7, x + 4);
    }"""
    assert "7 at x+0x10" in run(text, x=np.zeros(8, np.float32)).output
