"""A list of tensors as one argument."""

import ml_dtypes
import numpy as np
import pytest

import ptodbg
from ptodbg.cli.main import main
from ptodbg.launch.parts import flattened
from ptodbg.program.findings import UsageError

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
__global__ void op(GM_ADDR xs, GM_ADDR ys, int extra) {
    ListTensorDesc list(xs);
    auto table = (__gm__ uint64_t*)ys;
    for (uint32_t i = 0; i < list.GetSize() + extra; ++i) {
        uint64_t shape[2];
        TensorDesc<float> x;
        x.SetShapeAddr(shape);
        list.GetDesc(x, i);
        auto y = (__gm__ int32_t*)table[table[0] / 8 + i];
        y[0] = x.GetDataObj().GetValue(x.GetShape(0) * x.GetShape(1) - 1);
        y[1] = 10 * x.GetDim() + x.GetIndex();
    }
}"""
XS = [np.arange(6, dtype=np.float32).reshape(2, 3), np.arange(20, dtype=np.float32).reshape(5, 4)]


def test_the_library_and_a_kernel_by_hand_both_decode_the_table(tmp_path):
    args = {"xs": XS, "ys": [np.zeros(2, np.int32), np.zeros(2, np.int32)], "extra": 1}
    (debugger := ptodbg.loads(KERNEL, args=args)).run()
    assert [each.message for each in debugger.findings] == ["this asks for tensor 2 of a list that has 2"]
    debugger.save(tmp_path / "run.ptotrace")
    for each in (debugger, ptodbg.load(tmp_path / "run.ptotrace")):
        assert [each["ys[0]"].array.tolist(), each["ys[1]"].array.tolist()] == [[5, 20], [19, 21]]
    with pytest.raises(UsageError, match="xs is a list of tensors"):
        ptodbg.loads(KERNEL)


@pytest.mark.parametrize("text", ["[a.npy, b.NPY]", '["a.npy", "b.NPY"]', "['a.npy','b.NPY',]"])
def test_a_list_of_files_may_be_typed_as_in_json_or_python(text):
    assert dict(flattened("xs", text)) == {"xs[0]": "a.npy", "xs[1]": "b.NPY"}


def test_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "op.cpp").write_text(KERNEL)
    np.save("a.npy", XS[0])
    XS[1].tofile("b.bin")
    np.save("want.npy", np.array([5, 20], np.int32))
    words = "run op.cpp --arg xs=[a.npy,b.bin] --shape xs[1]=5x4xf32 --arg extra=0 --expect ys[0]=want.npy "
    words += "--arg ys[0]=zeros --shape ys[0]=2xi32 --arg ys[1]=want.npy --save ys[1]=got.npy"
    assert main(words.split()) == 0
    assert np.load("got.npy").tolist() == [19, 21]


def test_bf16_as_numpy_saves_it_is_compared_as_bf16(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "op.cpp").write_text("""__global__ void op(GM_ADDR x, GM_ADDR y, GM_ADDR ys) {
        auto table = (__gm__ uint64_t*)ys;
        *(__gm__ int16_t*)table[table[0] / 8] = *(__gm__ int16_t*)y = *(__gm__ int16_t*)x;
    }""")
    np.save("x.npy", np.array([1.5], ml_dtypes.bfloat16))
    np.save("zero.npy", np.zeros(1, ml_dtypes.bfloat16))
    words = "run op.cpp --arg x=x.npy --arg y=zero.npy --arg ys[0]=zero.npy"
    assert main(f"{words} --expect y=x.npy --expect ys[0]=x.npy".split()) == 0
    assert main(f"{words} --expect ys[0]=zero.npy".split()) == 1
    np.save("square.npy", np.ones((2, 2), ml_dtypes.bfloat16))
    assert ptodbg.load("op.cpp", args={"x": "square.npy"})["x"].array.tolist() == [[1, 1], [1, 1]]
