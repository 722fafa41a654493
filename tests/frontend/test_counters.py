import numpy as np
import pytest
from transfers import assert_stores


@pytest.mark.parametrize(
    ("body", "expected"),
    {
        "n = 0; for (uint8_t i = 254; i != 2; ++i) dst[n++] = i;": [254, 255, 0, 1],
        "int8_t i = -128; dst[0] = i--; dst[1] = i;": [-128, 127],
        "uint8_t i = 200; dst[0] = i < 256; dst[1] = i > -1; dst[2] = i > 100;": [1, 1, 1],
        "uint16_t i = 40000, j = 1; dst[0] = i > j; dst[1] = i < 40000.5f;": [1, 1],
    }.items(),
)
def test_narrow_counters_step_and_compare_as_if_promoted(body, expected):
    assert_stores(np.int32(expected), body, "int32_t")
