import re

import pytest
from reg_calls import compute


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
