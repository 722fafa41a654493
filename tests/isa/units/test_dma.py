"""The DMA's narrow fields and its padding, under every spelling."""

import numpy as np
import pytest
from cube_support import kernel
from cube_tiles import mat
from support import attempt, only_finding, run, tile

from tests.isa.ascendc import test_kernels as ascendc
from tests.isa.tile.test_transfer import NUMBERS, load, store


@pytest.mark.parametrize(
    ("target", "src", "dst", "body", "most"),
    [
        ("a2a3", "gm", "ub", "pto.mte_gm_ub %src, %dst, 0, 0 nburst({}, 0, 0)", 4095),
        ("a2a3", "ub", "gm", "pto.copy_ubuf_to_gm %src, %dst, 0, {}, 0, 0, 0, 0", 4095),
        ("a5", "gm", "ub", "pto.mte_gm_ub %src, %dst, 0, 32 nburst(1, {}, 32)", 2**40 - 1),
        ("a5", "ub", "gm", "pto.mte_ub_gm %src, %dst, 32 nburst(1, {}, 32)", 2**21 - 1),
        ("a5", "ub", "gm", "pto.set_loop1_stride_ubtoout {}, 0", 2**21 - 1),
        ("a5", "ub", "ub", "pto.mte_ub_ub %src, %dst, 1 nburst(1, 0, {})", 65535),
        ("a5", "ub", "l1", "pto.copy_ubuf_to_cbuf %src, %dst, 0, 1, 1, {}, 0", 65535),
        ("a5", "l1", "ub", "pto.mte_l1_ub %src, %dst, 1 nburst(1, {}, 0)", 65535),
        ("a5", "l0c", "gm", "pto.mte_l0c_gm %src, %dst, 1, 16, 16, 16, 0, 0, nz2nd, loop3(1, {}, 0)", 65535),
    ],
)
def test_fields_of_micro_ops(target, src, dst, body, most):
    def findings(number):
        text = kernel(body.format(number), src=f"f32, {src}", dst=f"f32, {dst}")
        return [
            (f.kind, str(most) in f.message) for f in attempt(text, target, src=NUMBERS, dst=NUMBERS).findings
        ]

    assert (findings(most), findings(most + 1)) == ([], [("constraint", True)])


@pytest.mark.parametrize(
    ("type", "shape", "strides", "words"),
    [
        (tile("4096x8xf32"), [4096, 8], [8, 1], "4096 bursts"),
        (mat("16x8xf32"), [2, 8], [65536, 1], "stride of 65536"),
        (mat("16x8xf32"), [8, 2], [1, 65536], "stride of 65536"),
        (tile("2x8xf32", loc="mat"), [2, 8], [12, 1], "whole blocks"),
        (tile("2x8xf32", loc="mat"), [2, 8], [8 * 65537, 1], "gaps of"),
    ],
)
def test_fields_of_a_tile_load_on_a2a3(type, shape, strides, words):
    text = load(type.replace(">", f", valid={shape[0]}x{shape[1]}>"), shape, strides)
    gm = np.zeros(1 << 20, "f4")
    finding = only_finding(text, "a2a3", gm=gm)
    assert (finding.kind, words in finding.message) == ("constraint", True)
    run(text, "a5", gm=gm)


@pytest.mark.parametrize(("width", "pitch"), [(16, 12), (4, 24)])
def test_a2a3_takes_the_length_from_the_tile_and_the_gap_from_the_view(width, pitch):
    rows = np.arange(1, 25, dtype="f4").reshape(3, 8)
    debugger = attempt(store(tile("3x8xf32"), [3, width], [20, 1]), "a2a3", t=rows, gm=np.zeros(96, "f4"))
    assert [finding.kind for finding in debugger.findings] == ["target-dependent"]
    assert debugger["%gm"].array.ravel()[: 3 * pitch].reshape(3, pitch)[:, :8].tolist() == rows.tolist()


def padded(params, padding="false, 0, 0, 0"):
    copy = f"DataCopyPad(a, xGm, DataCopyExtParams{{{params}, 0}}, DataCopyPadExtParams<float>{{{padding}}});"
    return ascendc.kernel(ascendc.TENSORS + copy)


@pytest.mark.parametrize(
    ("target", "params", "words"),
    [
        ("a5", "1, 6, 0, 0", "whole number"),
        ("a5", "1, 4, 0, 65536", "65535"),
        ("a2a3", "4096, 0, 0, 0", "4095"),
    ],
)
def test_limits_of_data_copy_pad(target, params, words):
    assert words in only_finding(padded(params), target, **ascendc.buffers()).message


@pytest.mark.parametrize(("target", "right", "filler"), [("a5", 0, 9), ("a2a3", 1, 9), ("a2a3", 0, None)])
def test_a2a3_pads_with_the_value_only_if_a_side_is_padded(target, right, filler):
    a = run(padded("1, 12, 0, 0", f"true, 0, {right}, 9"), target, **ascendc.buffers())["a"]
    assert a.array[:8].tolist() == [1, 2, 3] + [filler or 1] * 5
    assert a.defined[3:8].tolist() == [filler is not None] * 5


def test_bursts_that_land_on_each_other():
    text = kernel("pto.mte_ub_gm %src, %dst, 32 nburst(2, 32, 0)", src="f32, ub", dst="f32, gm")
    assert only_finding(text, src=NUMBERS, dst=NUMBERS).kind == "target-dependent"


def test_a2a3_moves_all_the_rows_of_the_view():
    text = store(tile("4x8xf32", "valid=2x8"), [4, 8], [8, 1])
    assert "4 runs" in only_finding(text, "a2a3", t=np.ones((4, 8)), gm=NUMBERS).message
