"""Element types that NumPy has no name for, and shapes that the program leaves open."""

import sys
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import ptodbg

NUMBERS = [1, 2, 0.5, 4]
NARROW = {
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E8M0": ml_dtypes.float8_e8m0fnu,
}


def taking(type, value=None, **options):
    args = {} if value is None else {"x": value}
    return ptodbg.loads(
        f"func.func @f(%x: {type}) {{ return }}", args=args, target="a5", sync="manual", **options
    )


def numbers(debugger):
    return debugger["x"].array.astype("f4").tolist()


def assumed(debugger):
    return " ".join(map(str, debugger.assumptions))


@pytest.mark.parametrize("element", NARROW)
def test_a_narrow_float_comes_in_any_container(element, tmp_path):
    array, type = np.array(NUMBERS, NARROW[element]), f"memref<4x{element}>"
    np.save(tmp_path / "x.npy", array)
    np.savez(tmp_path / "x.npz", x=array)
    assert numbers(taking(type, tmp_path / "x.npy")) == NUMBERS
    assert numbers(taking(type, inputs=tmp_path / "x.npz")) == NUMBERS
    for code in "ui":
        debugger = taking(type, array.view(f"{code}{array.itemsize}"))
        assert (numbers(debugger), f"as the bits of {element}" in assumed(debugger)) == (NUMBERS, True)


def test_small_integers_are_numbers_unless_the_shape_says_bits():
    array = np.array([0, 1, 2, 200], "u2")
    assert numbers(taking("memref<4xbf16>", array)) == [0, 1, 2, 200]
    assert taking("memref<4xbf16>", array, shapes={"x": "bf16"})["x"].array.tobytes() == array.tobytes()


@pytest.mark.parametrize(("saved", "held"), [("bf16", "f16"), ("bf16", "f32"), ("f8E4M3FN", "f8E5M2")])
def test_opaque_bytes_are_not_taken_for_another_type(saved, held, tmp_path):
    np.save(tmp_path / "x.npy", np.array(NUMBERS, NARROW[saved]))
    with pytest.raises(ptodbg.Error, match=r"opaque .* Save it as float32"):
        taking(f"memref<4x{held}>", tmp_path / "x.npy")
    assert numbers(taking(f"memref<4x{held}>", tmp_path / "x.npy", shapes={"x": (4, saved)})) == NUMBERS


def test_a_torch_tensor_that_numpy_cannot_take(monkeypatch):
    class Tensor:
        """Like torch's bf16, it converts only once it is viewed as integers."""

        def __init__(self, dtype):
            self.dtype = dtype
            self.detach = self.cpu = self.contiguous = lambda: self
            self.view, self.element_size = Tensor, lambda: 2

        def numpy(self):
            assert self.dtype == "torch.int16"
            return np.array([0x3FC0, 0x4000], "i2")

        __array__ = numpy

    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Tensor, int16="torch.int16"))
    assert numbers(taking("!pto.ptr<bf16>", Tensor("torch.bfloat16"))) == [1.5, 2]


@pytest.mark.parametrize("type", ["memref<?xf32>", "memref<6xf32>", "tensor<?xf32>", "!pto.ptr<f32>"])
def test_a_matrix_fills_a_flat_parameter_row_by_row(type):
    matrix = np.asfortranarray(np.arange(6, dtype="f4").reshape(2, 3))
    assert taking(type, matrix)["x"].array.ravel().tolist() == list(range(6))


def test_a_shape_gives_a_raw_file_its_type(tmp_path):
    np.arange(32).astype(ml_dtypes.bfloat16).tofile(file := tmp_path / "x.bin")
    debugger = ptodbg.loads("%y = tmov %x", args={"x": file}, shapes={"x": "2x16xbf16"}, target="a5")
    debugger.save(tmp_path / "t.ptotrace")
    for each in (debugger, ptodbg.load(tmp_path / "t.ptotrace")):
        assert (each["x"].array.dtype, numbers(each)[1][0], assumed(each)) == (ml_dtypes.bfloat16, 16, "")


@pytest.mark.parametrize(
    ("shape", "words"),
    [("4xbf17", "may end in a type"), ("-4", "sizes such as"), ("4xf16", "its shape says f16")],
)
def test_a_wrong_shape_is_refused(shape, words):
    with pytest.raises(ptodbg.Error, match=words):
        taking("!pto.ptr<f32>", shapes={"x": shape})


def test_an_open_size_follows_the_input_that_it_is_combined_with():
    text = """func.func @f(%a: tensor<2x?xf32>, %b: tensor<2x?xf32>, %apart: tensor<2x?xf32>) {
      %n = arith.negf %a : tensor<2x?xf32>
      %r = arith.addf %n, %b : tensor<2x?xf32>
      return
    }"""
    debugger = ptodbg.loads(text, args={"a": np.ones((2, 3), "f4")})
    assert [debugger[name].array.shape for name in ("b", "apart")] == [(2, 3), (2, 16)]
    assert "follow the inputs given: %b as 2×3." in assumed(debugger)
    assert "taken as 16: %apart as 2×16." in assumed(debugger)


def test_each_guess_is_said_until_the_user_settles_it(tmp_path):
    np.ones(4, "f2").tofile(raw := tmp_path / "x.bin")
    for type, value, shape, words in [
        ("!pto.ptr<f16>", "zeros", "4", "No size was given for %x"),
        ("memref<?xf16>", "zeros", "4", "No size was given for %x"),
        ("memref<4xf16>", raw, "f16", "%x as f16"),
        ("!pto.tile_buf<vec, 2x16xf16, valid=?x?>", "ones", "1x3", "whole tile's: %x as 2×16"),
    ]:
        assert words in assumed(taking(type, value))
        assert assumed(taking(type, value, shapes={"x": shape})) == ""
    assert "%x as 2×16 f16" in assumed(ptodbg.loads("%y = tabs %x", args={"x": np.ones((2, 16), "f2")}))


def test_the_choice_of_entry_is_said():
    text = "func.func @f() { return }\nfunc.func @g() attributes {pto.entry} { return }"
    assert "taken to be @g, not @f. --entry" in assumed(ptodbg.loads(text))
    assert "--entry" not in assumed(ptodbg.loads(text, entry="g"))


def test_a_type_alone_settles_an_elided_tile_and_its_result():
    debugger = ptodbg.loads("%y = tabs %x", shapes={"x": "f16"})
    debugger.run()
    assert (debugger.findings, debugger["y"].array.dtype) == ([], np.float16)


def test_the_manual_s_placeholder_is_a_guess():
    text = "%v = pto.vlds %p[%i] : !pto.ptr<T, ub> -> !pto.vreg<NxT>"
    assert "%p as f32" in assumed(ptodbg.loads(text))
