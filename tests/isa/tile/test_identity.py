import numpy as np
import pytest
from support import run


@pytest.mark.parametrize(
    ("what", "expected"),
    [
        ("block_idx", [0, 1, 2]),
        ("block_num", [3, 3, 3]),
        ("subblock_idx", [0, 0, 0]),
        ("subblock_num", [1, 1, 1]),
    ],
)
def test_what_each_block_sees(what, expected):
    text = f"""
        func.func @kernel(%out: !pto.ptr<i64>) {{
          %block = pto.get_block_idx
          %line = arith.constant 8 : i64
          %at = arith.muli %block, %line : i64
          %i = arith.index_cast %at : i64 to index
          %x = pto.get_{what}
          pto.store_scalar %x, %out[%i] : !pto.ptr<i64>, i64
          return
        }}
    """
    assert run(text, blocks=3, out=np.full(24, -1))["%out[::8]"].array.tolist() == expected
