import ml_dtypes
import numpy as np
import pytest
from support import example

import ptodbg

TEXT = "func.func @f(%m: memref<2x3xf32>, %p: !pto.ptr<bf16>, %n: i8, %on: i1) { return }"
MATRIX = np.arange(6, dtype="f4").reshape(2, 3)


@pytest.mark.parametrize(
    "array",
    [
        MATRIX,
        np.asfortranarray(MATRIX),
        MATRIX.astype(">f4"),
        MATRIX.ravel(),
        MATRIX.astype("f8"),
        MATRIX.astype("i8"),
    ],
)
def test_an_npy_in_any_order_is_read_right(array, tmp_path):
    np.save(tmp_path / "m.npy", array)
    assert ptodbg.loads(TEXT, args={0: tmp_path / "m.npy"})["m"].array.tolist() == MATRIX.tolist()


def test_bf16_comes_from_an_npy_or_raw_bytes(tmp_path):
    numbers = np.array([1.5, -2], ml_dtypes.bfloat16)
    np.save(tmp_path / "p.npy", numbers)
    numbers.tofile(tmp_path / "p.bin")
    for name in ("p.npy", "p.bin"):
        assert ptodbg.loads(TEXT, args={"%p": str(tmp_path / name)})["p"].array.tolist() == [1.5, -2]


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("m", "arange", MATRIX.tolist()),
        ("m", "-inf", [[-np.inf] * 3] * 2),
        ("n", "0xff", -1),
        ("on", "true", True),
        ("p", "[1, inf]", [1, np.inf]),
    ],
)
def test_typed_values(key, text, expected):
    assert ptodbg.loads(TEXT, args={key: text})[key].array.tolist() == expected


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({"m": MATRIX.T}, "2×3 f32 memref, but its input is 3×2"),
        ({"m": np.zeros(7, "f4")}, "its input is 7"),
        ({"m": MATRIX.astype("f8") + 0.1}, "holds f32, which cannot represent 0.1"),
        ({"n": 300}, "cannot represent 300"),
        ({"n": "three"}, "expected a number"),
        ({"mm": 1}, "Did you mean %m"),
        ({"n": 1, 2: 1}, "given twice"),
        ({"m": "absent.npy"}, "No such file"),
    ],
)
def test_a_wrong_input_is_refused(args, words):
    with pytest.raises(ptodbg.Error, match=words):
        ptodbg.loads(TEXT, args=args)


def test_inputs_come_in_an_npz_or_a_folder(tmp_path):
    np.savez(tmp_path / "all.npz", m=MATRIX, n=np.int8(3), golden=MATRIX)
    np.save(tmp_path / "m.npy", MATRIX)
    np.int8(3).tofile(tmp_path / "2.bin")
    for bundle in (tmp_path / "all.npz", tmp_path):
        debugger = ptodbg.loads(TEXT, inputs=bundle)
        assert (debugger["m"].array.tolist(), debugger["n"].array) == (MATRIX.tolist(), 3)


def test_a_bundle_with_none_of_the_inputs_is_refused(tmp_path):
    np.savez(tmp_path / "all.npz", other=MATRIX)
    with pytest.raises(ptodbg.Error, match="named after a parameter"):
        ptodbg.loads(TEXT, inputs=tmp_path / "all.npz")


def test_torch_goldens(tmp_path):
    torch = pytest.importorskip("torch")
    torch.save({"p": torch.tensor([1.5, -2], dtype=torch.bfloat16)}, tmp_path / "in.pt")
    assert ptodbg.loads(TEXT, inputs=tmp_path / "in.pt")["p"].array.tolist() == [1.5, -2]


def test_generated_bytes_depend_only_on_seed_argument_and_offset():
    def generated(count, seed):
        return ptodbg.loads(TEXT, shapes={"p": (count,)}, seed=seed)["p"].array

    assert np.array_equal(generated(50_000, 1)[:20_000], generated(20_000, 1))
    assert not np.array_equal(generated(100, 1), generated(100, 2))


def test_a_finding_says_when_it_depends_on_generated_integers():
    text = "func.func @f(%m: memref<1xf32>, %i: index) {\n %x = memref.load %m[%i] : memref<1xf32>\n return }"
    for args, says in [({}, True), ({"i": 1}, False)]:
        (debugger := ptodbg.loads(text, args=args)).run()
        assert ("generated values of %i" in debugger.findings[0].fix) == says


def test_the_grid_sets_the_blocks_and_its_own_parameters():
    debugger = ptodbg.load(example("grid"), grid=(3, 2), args={"in": "arange"})
    debugger.run()
    assert [debugger[f"%grid_{axis}"].array for axis in "xyz"] == [3, 2, 1]
    assert debugger["%out"].array.tolist() == [i * i for i in range(192)]


def test_several_kernels_are_listed():
    with pytest.raises(ptodbg.Error, match="Choose with --entry: f, g"):
        ptodbg.loads("func.func @f() { return }\nfunc.func @g() { return }")
