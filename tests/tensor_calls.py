"""Runs Ascend C statements on LocalTensors that are filled from arrays."""

import numpy as np
from reg_calls import DTYPES
from support import attempt

TYPES = {np.dtype(dtype): name for name, dtype in reversed(DTYPES.items())} | {np.dtype("uint32"): "uint32_t"}


def floats(*shape, low=-2, high=2, dtype=np.float32):
    return np.random.default_rng([*shape, abs(int(high))]).uniform(low, high, shape).astype(dtype)


def launch(body, target="a5", before="", **arrays):
    """`tmp` is a further tensor, of bytes."""
    arrays = {name: np.ravel(array) for name, array in {"tmp": np.zeros(4096, np.uint8), **arrays}.items()}
    types = {name: TYPES[array.dtype] for name, array in arrays.items()}
    parameters = ", ".join(f"__ubuf__ {type}* {name}At" for name, type in types.items())
    tensors = "".join(
        f"LocalTensor<{type}> {name}; {name}._ = {name}At; {name}.SetSize({arrays[name].size});\n"
        for name, type in types.items()
    )
    text = f"using namespace AscendC;\n{before}\nvoid f({parameters}) {{\n{tensors}{body};\n}}"
    return attempt(text, target, **{f"{name}At": array.copy() for name, array in arrays.items()})


def assert_results(expected, target="a5", before="", tolerance=1e-5, **arrays):
    """`expected` gives, for statements that write to `$`, what that tensor then holds. NaN is "anything"."""
    results = {f"out{n}": np.zeros_like(wanted) for n, wanted in enumerate(expected.values())}
    body = ";\n".join(
        f"{{ {text.replace('$', name)}; }}" for text, name in zip(expected, results, strict=True)
    )
    debugger = launch(body, target, before, **arrays, **results)
    assert not debugger.findings, [str(finding) for finding in debugger.findings]
    for (text, wanted), name in zip(expected.items(), results, strict=True):
        got, wanted = debugger[f"{name}At"], np.ravel(wanted).astype(np.float64)
        counts = ~np.isnan(wanted)
        assert got.defined[counts].all(), text
        numbers = got.array.astype(np.float64)[counts]
        np.testing.assert_allclose(numbers, wanted[counts], rtol=tolerance, atol=tolerance, err_msg=text)
    return debugger
