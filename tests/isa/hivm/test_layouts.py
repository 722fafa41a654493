import numpy as np
import pytest
from hivm_support import type_of
from support import attempt, run

MATRIX = np.arange(32 * 48, dtype=np.int16).reshape(32, 48)
ZN = MATRIX.reshape(2, 16, 3, 16).transpose(2, 0, 1, 3)
NZ = MATRIX.reshape(2, 16, 3, 16).transpose(0, 2, 3, 1)
ZZ = MATRIX.reshape(2, 16, 24, 2).transpose(0, 2, 1, 3)


def conversion(source, old, result, new):
    return f"""%y = hivm.hir.convert_layout %x output_shape {list(result.shape)}
      {{srcLayout = #hivm.data_layout<{old}>, dstLayout = #hivm.data_layout<{new}>}}
      : ({type_of(source)}) -> {type_of(result)}"""


@pytest.mark.parametrize(
    ("source", "old", "result", "new"),
    [
        (MATRIX, "ND", NZ, "nZ"),
        (MATRIX.T, "dotA_ND, transpose = true", NZ, "nZ"),
        (MATRIX.T, "dotB_ND, transpose = true", ZN, "zN"),
        (NZ, "nZ", ZN, "zN"),
        (MATRIX, "SCALEA_ND", ZZ, "SCALEA_zZ, fractalSizes = [16, 2]"),
        (MATRIX, "SCALEB_DN", ZZ, "SCALEB_nN, fractalSizes = [16, 2]"),
    ],
)
def test_there_and_back(source, old, result, new):
    assert (run(conversion(source, old, result, new), x=source)["%y"].array == result).all()
    assert (run(conversion(result, new, source, old), x=result)["%y"].array == source).all()


@pytest.mark.parametrize(("new", "kind"), [("zN", "constraint"), ("NC1HWC0", "unsupported")])
def test_layouts_that_do_not_fit(new, kind):
    assert attempt(conversion(MATRIX, "ND", MATRIX, new), x=MATRIX).findings[0].kind == kind
