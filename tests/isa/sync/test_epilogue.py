from pipes import NZ, acc, held, piped

import ml_dtypes
import numpy as np
import pytest
from kernels import complaint, function, launch
from support import only_finding, tile

from ptodbg.explain.blame import findings_of

DATA = np.arange(-256, 256).reshape(16, 32)
SCALES = np.tile([0.5, 2.0], 16)[None]
WORDS = SCALES.astype(np.float32).view(np.uint32).astype(np.uint64)
SCALAR = "%scale = arith.constant 2.0 : f32\npto.set_quant_scalar(%scale : f32) {id = 0}\n"


def kernel(quant, source, popped, before="", relu="no_relu", layout="nz2nd", parameters="", target="a5"):
    epilogue = f"#pto.acc_push_epilogue<layout = {layout}, quant = {quant}, relu = {relu}>"
    source = acc(f"16x32x{source}")
    return piped(
        f"{before}pto.tpush_to_aiv(%acc : {source}) {{split = 0}}",
        f"%got = pto.tpop_from_aic {{split = 0}} -> {popped}\npto.tfree_from_aic {{split = 0}}",
        f"%acc: {source}{parameters}",
        options=f", nosplit = true, acc_push_epilogue = {epilogue}",
        target=target,
    )


def delivered(text, target="a5", **args):
    execution = launch(text, target, acc=DATA.tolist(), **args)
    execution.advance()
    assert findings_of(execution) == []
    return held(execution, 1, "got")


@pytest.mark.parametrize("target", ["a5", "a2a3"])
@pytest.mark.parametrize(
    ("quant", "source", "to", "expected"),
    [
        ("no_convert", "i32", "i32", DATA),
        ("f32_f16", "f32", "f16", DATA.astype(np.float16)),
        ("f32_bf16", "f32", "bf16", DATA.astype(ml_dtypes.bfloat16)),
        ("deqf16_scalar", "i32", "f16", 2 * DATA),
        ("req8_scalar", "i32", "i8", (2 * DATA).clip(-128, 127)),
        ("qf322b8_pre_scalar", "f32", "ui8", (2 * DATA).clip(0, 255)),
    ],
)
def test_conversions(target, quant, source, to, expected):
    text = kernel(quant, source, tile(f"16x32x{to}"), SCALAR * quant.endswith("scalar"), target=target)
    np.testing.assert_array_equal(delivered(text, target), expected)


@pytest.mark.parametrize(
    ("target", "element", "scales"), [("a5", "f32", SCALES.astype(np.float32)), ("a2a3", "ui64", WORDS)]
)
def test_a_scale_for_each_column(target, element, scales):
    scaling = tile(f"1x32x{element}", loc="scaling")
    before = f"pto.set_quant_vector(%scales : {scaling}) {{id = 0}}\n"
    text = kernel(
        "deqf16_vec", "i32", tile("16x32xf16"), before, parameters=f", %scales: {scaling}", target=target
    )
    np.testing.assert_array_equal(delivered(text, target, scales=scales), DATA * SCALES)


@pytest.mark.parametrize(("layout", "fields"), [("nz2nd", ()), ("nz2dn", NZ[:1]), ("nz2nz", NZ)])
def test_relu_in_each_layout(layout, fields):
    text = kernel("f32_f16", "f32", tile("16x32xf16", *fields), relu="normal_relu", layout=layout)
    np.testing.assert_array_equal(delivered(text), DATA.clip(0))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (kernel("deqf16_scalar", "i32", tile("16x32xf16")), "has no scale yet"),
        (kernel("f32_f16", "i32", tile("16x32xf16")), "f32_f16 converts f32, but the tile holds i32"),
        (kernel("f32_f16", "f32", tile("16x32xbf16")), "delivers row-major tiles by f32_f16"),
    ],
)
def test_misuse(text, expected):
    assert expected in only_finding(text).message


@pytest.mark.parametrize(("target", "element"), [("a5", "ui64"), ("a2a3", "f16")])
def test_each_target_has_its_own_kind_of_scales(target, element):
    scaling = tile(f"1x32x{element}", loc="scaling")
    text = function(f"pto.set_quant_vector(%s : {scaling}) {{id = 0}}", f"%s: {scaling}")
    assert "scaling_tile holds" in complaint(text, target)
