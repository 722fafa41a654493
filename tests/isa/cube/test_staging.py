import numpy as np
import pytest
from cube_support import complaint, counting, kernel, nz, written

MATRIX = counting(16, 20, dtype="f2") + 1
NZ_PARA = f"pto.set_mte2_nz_para {1 | 1 << 16 | 16 << 32}"


def frac(mode, shape="16, 20", layout="40", group="1, 1, 16, 0", small=0):
    clauses = f"shape({shape}), src_layout({layout}), dst_group({group}), ctrl(0, {small})"
    return f"pto.mte_gm_l1_frac %src, %dst, {mode}, {clauses}"


def staged(body, src, size=512):
    text = kernel(body, src="f16, gm", dst="f16, l1")
    return written(text, src=src.ravel(), dst=np.full(size, -1, "f2")).array.tolist()


@pytest.mark.parametrize(
    ("body", "src"),
    [
        (frac("nd2nz"), MATRIX),
        (frac("dn2nz", layout="32"), MATRIX.T),
        (frac("nd2nz", "8, 20", "40, 320", "2, 1, 16, 8"), MATRIX),
        (f"{NZ_PARA}\npto.copy_gm_to_cbuf_multi_nd2nz %src, %dst, 0, 40, 0, 16, 20, 0, 0", MATRIX),
        (f"{NZ_PARA}\npto.copy_gm_to_cbuf_multi_dn2nz %src, %dst, 0, 32, 0, 16, 20, 0, 0", MATRIX.T),
    ],
)
def test_a_matrix_arrives_in_strips_padded_with_zeros(body, src):
    assert staged(body, src) == nz(MATRIX).tolist()


def test_small_c0_packs_rows_of_four():
    result = staged(frac("nd2nz", "2, 3", "6", small=1), np.arange(1, 7, dtype="f2"), 17)
    assert result == [1, 2, 3, 0, 4, 5, 6, 0, *[0] * 8, -1]


def test_the_printed_type_list_is_read():
    types = "!pto.ptr<f16, gm>, !pto.ptr<f16, l1>, nd2nz, shape i64, i64, src_layout(i64), "
    assert staged(f"{frac('nd2nz')} : {types} dst_group i64, i64, i64, i64, ctrl i64, i1", MATRIX)[0] == 1


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (frac("nd2nz", small=1), "d is at most 4"),
        (frac("nd2nz", group="0, 1, 16, 0"), "count above 0"),
        (frac("nd2nz", shape="60000, 60000"), "capacity"),
        ("pto.copy_gm_to_cbuf_multi_nd2nz %src, %dst, 0, 40, 0, 16, 20, 0, 0", "never set"),
    ],
)
def test_bad_operands(body, words):
    assert words in complaint(kernel(body, src="f16, gm", dst="f16, l1"))
