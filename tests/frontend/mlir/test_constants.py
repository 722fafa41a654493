import numpy as np
import pytest
from support import attempt, only_finding, run, tile

import ptodbg


def constant(text):
    return run(f"%r = arith.constant {text}")["%r"].array


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('dense<"0x0502"> : tensor<10xi1>', [1, 0, 1, 0, 0, 0, 0, 0, 0, 1]),
        ('dense<"0x010001"> : tensor<3xi1>', [1, 0, 1]),
        ('dense<"0xFF"> : tensor<12xi1>', [1] * 12),
        ("dense<[18446744073709551615, 1]> : tensor<2xui64>", [2**64 - 1, 1]),
        ("dense<[0xFFFFFFFFFFFFFFFE, -9007199254740993]> : tensor<2xi64>", [-2, -(2**53) - 1]),
        ('dense<"0x0000C03F"> : tensor<2xf32>', [1.5, 1.5]),
        ("sparse<[[0, 1], [1, 2]], [7, -3]> : tensor<2x3xi32>", [[0, 7, 0], [0, 0, -3]]),
        ("sparse<[[0], [2]], 0.5> : tensor<3xf16>", [0.5, 0, 0.5]),
        ("sparse<[0, 2], [true, true]> : tensor<3xi1>", [1, 0, 1]),
        ("sparse<1, 4> : tensor<2x2xi8>", [[0, 0], [0, 4]]),
        ('sparse<[[1]], "0x0000803F"> : tensor<2xf32>', [0, 1]),
        ("sparse<> : tensor<2xf32>", [0, 0]),
    ],
)
def test_elements(text, expected):
    assert constant(text).tolist() == expected


@pytest.mark.parametrize(
    ("type", "bits"),
    [("f32", 0x7F800001), ("f32", 0xFFC12345), ("f16", 0x7C01), ("bf16", 0xFF81), ("f64", 0x7FF0 << 48 | 5)],
)
def test_a_nan_keeps_its_bits_in_every_spelling(type, bits):
    size = bits.bit_length() + 7 >> 3
    blob = bits.to_bytes(size, "little").hex()
    for text in (
        f"{bits:#x} : {type}",
        *(f"dense<{each}> : tensor<1x{type}>" for each in (hex(bits), f'"0x{blob}"')),
    ):
        assert attempt(f"%r = arith.constant {text}")["%r"].array.view(f"u{size}").item() == bits


@pytest.mark.parametrize(
    "text",
    [
        "dense<[1, 300]> : tensor<2xi8>",
        "dense<[1.5, 2]> : tensor<2xi32>",
        "dense<[1]> : tensor<4xi32>",
        "dense<[1, poison]> : tensor<2xf32>",
        'dense<"0x0102"> : tensor<32xi1>',
        "sparse<[[4]], [1]> : tensor<4xi32>",
        "sparse<[[0], [1]], [1, 2, 3]> : tensor<4xi32>",
    ],
)
def test_a_constant_that_does_not_fit_is_refused(cli, text):
    status, *streams = cli("run", "-c", f"%r = arith.constant {text}")
    assert status in (1, 2) and "constant" in "".join(streams)


RESOURCES = """// -----// IR Dump After Canonicalizer (canonicalize) //----- //
module {
  memref.global "private" constant @table : memref<2xi16> = dense_resource<"a table">
  func.func @f() {
    %r = arith.constant dense_resource<weights> : tensor<2xf32>
    %g = memref.get_global @table : memref<2xi16>
    return
  }
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000C03F000000C0",
      "a table": "0x020000000100FFFF"
    }
  }
#-}
"""


def test_resources_follow_the_module():
    debugger = run(RESOURCES)
    assert [debugger[name].array.tolist() for name in "rg"] == [[1.5, -2], [1, -1]]


def test_a_resource_that_was_left_out_is_named():
    finding = only_finding(RESOURCES.replace("<weights>", "<__elided__>"))
    assert (finding.kind, finding.line, "__elided__" in finding.message) == ("unsupported", 5, True)


@pytest.mark.parametrize(
    "text",
    [
        "ub.poison : i32",
        "ub.poison <#ub.poison> : tensor<2xf32>",
        '"ub.poison"() <{value = #ub.poison}> : () -> f16',
    ],
)
def test_poison_is_undefined(text):
    assert not attempt(f"%r = {text}")["%r"].defined.any()


def test_f8e4m3_is_mlir_s_type_in_a_tensor_and_the_chip_s_in_a_tile():
    codes = constant('dense<"0x7778"> : tensor<2xf8E4M3>')
    assert codes.astype("f4").tolist() == [240, np.inf]
    debugger = ptodbg.loads(f"func.func @f(%t: {tile('1x32xf8E4M3')}) {{ return }}", args={"t": 448})
    assert debugger["t"].array.astype("f4").max() == 448
