import numpy as np
import pytest
from cube_support import complaint, counting, kernel, nibbles, nz, written


def loaded(body, element, src, size):
    side = "l0a" if "l0a" in body or "_ca" in body else "l0b"
    text = kernel(body, src=f"{element}, l1", dst=f"{element}, {side}")
    return written(text, src=src, dst=np.zeros(size, src.dtype)).array.tolist()


@pytest.mark.parametrize(("element", "dtype"), [("ui8", "u1"), ("f16", "f2"), ("f32", "f4")])
@pytest.mark.parametrize(
    ("body", "transposes"),
    [
        ("pto.mte_l1_l0a %src, %dst, 32, 64", False),
        ("pto.mte_l1_l0a %src, %dst, 64, 32, 0, 0 {transpose = true}", True),
        ("pto.mte_l1_l0b %src, %dst, 64, 32, 0, 0", False),
        ("pto.mte_l1_l0b %src, %dst, 32, 64 {transpose = true}", True),
    ],
)
def test_a_whole_matrix(body, transposes, element, dtype):
    matrix = counting(32, 64, dtype=dtype)
    expected = nz(matrix.T if transposes else matrix)
    assert loaded(body, element, nz(matrix), matrix.size) == expected.tolist()


@pytest.mark.parametrize("name", ["mte_l1_l0a", "mte_l1_l0b", "load_cbuf_to_ca", "load_cbuf_to_cb"])
def test_full_control_picks_fractals(name):
    matrix = counting(48, 64, dtype="f2")
    result = loaded(f"pto.{name} %src, %dst, 1, 2, 2, 2, 3, 2", "f16", nz(matrix), 1024)
    assert result == nz(matrix[16:, 32:]).tolist()


@pytest.mark.parametrize(
    "body",
    [
        "pto.mte_l1_l0b %src, %dst, 64, 64 {transpose = true}",
        "pto.load_cbuf_to_ca_s4 %src, %dst, 0, 0, 4, 1, 4, 4, 1",
        "pto.load_cbuf_to_cb_s4 %src, %dst, 0, 0, 4, 1, 4, 4, 1",
    ],
)
def test_four_bit_numbers_are_transposed_one_by_one(body):
    codes = counting(64, 64, dtype="u1", period=5)  # The first five codes of E2M1 count in halves.
    assert loaded(body, "!pto.f4E2M1x2", nz(nibbles(codes)), 2048) == (codes.T / 2).ravel().tolist()


@pytest.mark.parametrize(
    ("operands", "words"),
    [
        ("16, 32, -1, 0", "not negative"),
        ("0, 0, 256, 1, 1, 1", "from 1 to 255"),
        ("m(16), k(32), m_start(0)", "constraint: pto.mte_l1_l0a mixes operands"),
        ("0, 0, 1, 1, 1, 1 {transpose = true}", "do not transpose into whole fractals"),
    ],
)
def test_bad_operands(operands, words):
    assert words in complaint(kernel(f"pto.mte_l1_l0a %src, %dst, {operands}", src="i8, l1", dst="i8, l0a"))


def test_l0_is_addressed_in_whole_fractals():
    text = kernel("pto.mte_l1_l0a %src, %dst, 16, 16", {"dst": ("f16, l0a", 32)}, src="f16, l1")
    assert complaint(text).startswith("misaligned")
