"""One matrix product under every spelling, and on every BLAS."""

import os
import platform
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from cube_support import kernel, nz
from cube_tiles import acc, left, mat, right
from support import attempt, dps

from ptodbg.isa.define.records import all_records
from ptodbg.isa.families import matmul
from ptodbg.machine.cells import Cells
from ptodbg.machine.targets import Pipe
from ptodbg.numerics.elements import f32
from ptodbg.program.traits import Trait

MATRIX, L1 = "memref<16x16xf32>", mat("16x16xf32")
FROM_UNWRITTEN = f"%u = memref.alloc() : {MATRIX}\nmemref.copy %u, %a : {MATRIX} to {MATRIX}\n"


def on_tiles(a, b, before=""):
    text = dps("tmatmul", {"a": left("16x16xf32"), "b": right("16x16xf32")}, {"c": acc("16x16xf32")})
    return attempt(before + text, a=a, b=b)["%c"]


def in_micro_ops(a, b, before=""):
    body = f"{before}pto.mad_raw %a, %b, %c, {16 | 16 << 12 | 16 << 24 | -1 << 63}"
    return attempt(kernel(body, a="f32, l0a", b="f32, l0b", c="f32, l0c"), a=nz(a), b=nz(b.T), c=nz(a))["%c"]


def in_hivm(a, b, before=""):
    text = f"""{before}%z = arith.constant 0 : index
    %init = arith.constant true
    hivm.hir.mmadL1 ins(%a, %b, %init, %z, %z, %z : {MATRIX}, {MATRIX}, i1, index, index, index)
        outs(%c : {MATRIX})"""
    return attempt(text, a=a, b=b, c=a)["%c"]


def in_linalg(a, b, before=""):
    text = f"{before}linalg.matmul ins(%a, %b : {MATRIX}, {MATRIX}) outs(%c : {MATRIX})"
    return attempt(text, a=a, b=b, c=np.zeros_like(a))["%c"]


SPELLINGS = [on_tiles, in_micro_ops, in_hivm, in_linalg]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_sum_is_rounded_once(spelling):
    a, b = np.random.default_rng(0).standard_normal((2, 16, 16), "f4")
    a[0, :3], a[1], a[2], b[:3, 0] = [2**24, 1, 1], 1e-41, -0.0, 1
    exact = np.frompyfunc(lambda x: Fraction(float(x)), 1, 1)
    expected = (exact(a) @ exact(b)).astype("f8").astype("f4")
    assert spelling(a, b).array.tobytes() == expected.tobytes()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_infinities_and_nan(spelling):
    a, b = np.ones((2, 16, 16), "f4")
    a[0, 0], a[1, :2], a[2, 0], a[3], a[4, :4] = (
        np.inf,
        [np.inf, -np.inf],
        np.nan,
        3e38,
        [3e38, 3e38, -3e38, 0],
    )
    expected = np.float32([np.inf, np.nan, np.nan, np.inf, 3e38, 16])
    np.testing.assert_array_equal(spelling(a, b).array.reshape(16, 16)[:6, 0], expected)


@pytest.mark.parametrize(
    ("spelling", "spoil"),
    [
        (on_tiles, f"%u = pto.alloc_tile : {L1}\n" + dps("tmov", {"u": L1}, {"a": left("16x16xf32")})),
        (
            in_micro_ops,
            "%z = arith.constant 0 : i64\n%u = pto.castptr %z : i64 -> !pto.ptr<f32, l1>\n"
            "pto.mte_l1_l0a %u, %a, 16, 8\n",
        ),
        (in_hivm, FROM_UNWRITTEN),
        (in_linalg, FROM_UNWRITTEN),
    ],
)
def test_undefined_data_flows_through(spelling, spoil):
    ones = np.ones((16, 16), "f4")
    assert spelling(ones, ones).defined.all()
    assert not spelling(ones, ones, spoil).defined.any()


def test_an_undefined_element_spoils_just_its_row_or_column():
    a, b = (Cells(np.ones((3, 3), "f4"), f32, np.arange(9).reshape(3, 3) == at) for at in (1, 5))
    assert matmul(a, b, f32).undefined.tolist() == [[1, 1, 1], [0, 0, 1], [0, 0, 1]]


@pytest.mark.parametrize("spelling", [on_tiles, in_micro_ops])
@pytest.mark.parametrize(("bits", "expected"), [(1 << 46, 1), (3 << 46, 1 + 2**-10)])
def test_ctrl_rounds_the_operands_to_tf32(spelling, bits, expected):
    a = np.eye(16, dtype="f4")
    assert spelling(a * (1 + 2**-11), a, f"pto.set_ctrl {bits | 1 << 48}\n").array.ravel()[0] == expected


def test_every_product_is_marked_for_old_traces():
    products = [
        record
        for name, records in all_records().items()
        for record in records
        if any(word in name.lower() for word in ("matmul", "gemv", "mmad", "pto.mad"))
        and record.pipe not in (Pipe.S, Pipe.MTE2, Pipe.FIX)  # Those only serve a product.
    ]
    assert len(products) > 20
    assert [record.name for record in products if Trait.HOST_ROUNDED not in record.traits] == []


PRODUCTS = """
import hashlib
import numpy as np
from ptodbg.numerics.conversion import encode
from ptodbg.numerics.elements import bf16, f16, f32
from ptodbg.numerics.products import float_product

random = np.random.default_rng(0)
for element, peak in ((f16, 1), (bf16, 1), (f32, 1), (f32, 2.0**40)):
    a, b = random.standard_normal((33, 700)), random.standard_normal((700, 65))
    a[:, 3], a[:, -3], b[3], b[-3] = peak, -peak, 1, 1
    result = float_product(encode(a, element), element, encode(b, element), element)
    print(hashlib.sha256(result.tobytes()).hexdigest())
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are OpenBLAS's kernels for x86")
def test_every_blas_kernel_gives_the_same_bits():
    def digests(**settings):
        command = [sys.executable, "-c", PRODUCTS]
        return subprocess.run(command, env=os.environ | settings, capture_output=True, check=True).stdout

    assert digests() == digests(OPENBLAS_CORETYPE="Prescott") == digests(OPENBLAS_CORETYPE="Nehalem")
