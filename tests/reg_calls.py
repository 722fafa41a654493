"""Runs a few `AscendC::Reg` calls on registers filled from arrays."""

import ml_dtypes
import numpy as np
from support import attempt

DTYPES = {
    "bool": np.bool_,
    "half": np.float16,
    "float": np.float32,
    "bfloat16_t": ml_dtypes.bfloat16,
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "complex32": np.uint32,
    "complex64": np.complex64,
    **{f"{u}int{bits}_t": f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)},
}


def dtype_of(type):
    """A type that NumPy lacks is given as its bytes. `int64_t x2` has RegTraitNumTwo."""
    return np.dtype(DTYPES.get(type.split()[0], np.uint8))


def lanes_of(type):
    return (512 if type.endswith("x2") else 256) // dtype_of(type).itemsize


def filled(type, values):
    """The values, repeated to fill a register."""
    return np.resize(np.asarray(values).astype(dtype_of(type)), lanes_of(type))


def launch(body, count=None, before="", **registers):
    """Each register is `(type, values)`, or a type. The mask `m` has the first `count` lanes of the last."""
    parameters, lines, args = [], [], {}
    for name, register in registers.items():
        type, values = register if isinstance(register, tuple) else (register, None)
        traited = f"{type.split()[0]}, RegTraitNum{'Two' if type.endswith('x2') else 'One'}"
        lines.append(f"RegTensor<{traited}> {name};")
        if values is not None:
            parameters.append(f"__ubuf__ uint8_t* {name}Addr")
            lines.append(f"LoadAlign({name}, (__ubuf__ {type.split()[0]}*){name}Addr);")
            args[f"{name}Addr"] = filled(type, values).view(np.uint8)
    text = f"""
    using namespace AscendC; using namespace AscendC::Reg;
    constexpr auto ZEROING = MaskMergeMode::ZEROING, MERGING = MaskMergeMode::MERGING;
    void f({", ".join(parameters)}) {{
        {before}
        {" ".join(lines)}
        uint32_t count = {512 if count is None else count};
        MaskReg m = UpdateMask<{traited}>(count), p, q;
        {body};
    }}"""
    return attempt(text, **args)


def compute(body, count=None, before="", **registers):
    debugger = launch(body, count, before, **registers)
    assert debugger.findings == []
    return debugger


def finding(body, count=None, before="", **registers):
    (only,) = launch(body, count, before, **registers).findings
    return only


def assert_holds(register, expected):
    """It begins with `expected`, and the rest is zero."""
    wanted = np.zeros_like(register.array)
    wanted[: len(expected)] = expected
    assert register.defined.all()
    np.testing.assert_array_equal(register.array, wanted)
