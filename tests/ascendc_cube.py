"""Ascend C kernels for the cube, written as a list of calls with a barrier after each."""

import numpy as np
from ml_dtypes import bfloat16, float8_e4m3fn
from support import attempt

_TYPES = {
    np.dtype(dtype): name
    for dtype, name in {
        "f2": "half",
        "f4": "float",
        "i1": "int8_t",
        "u1": "uint8_t",
        "i4": "int32_t",
        "u8": "uint64_t",
        bfloat16: "bfloat16_t",
        float8_e4m3fn: "fp8_e4m3fn_t",
    }.items()
}


def numbers(*shape, dtype="f2", seed=0):
    """Small and whole, so that every sum is exact."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def exact(a, b):
    return a.astype("f8") @ b.astype("f8")


def local(name, type, position, count, address=0):
    return f"LocalTensor<{type}> {name}(TPosition::{position}, {address}, {count});"


def attempted(lines, target, top="", /, **arrays):
    """Each array is also a GlobalTensor, with `Gm` after its name."""
    types = {name: _TYPES[array.dtype] for name, array in arrays.items()}
    parameters = ", ".join(f"__gm__ {type}* {name}" for name, type in types.items())
    tensors = "".join(
        f"GlobalTensor<{type}> {n}Gm; {n}Gm.SetGlobalBuffer({n});\n" for n, type in types.items()
    )
    body = "".join(f"{line}\nPipeBarrier<PIPE_ALL>();\n" for line in lines)
    kernel = f"__global__ __cube__ void kernel({parameters}) {{\n{tensors}{body}}}"
    text = f"using namespace AscendC;{top}\n{kernel}"
    return attempt(text, target, **arrays)


def results(lines, target, top="", /, **arrays):
    """The arrays after a run that gives no finding."""
    debugger = attempted(lines, target, top, **arrays)
    assert debugger.findings == [], debugger.findings
    return {name: debugger[name].array.reshape(array.shape) for name, array in arrays.items()}
