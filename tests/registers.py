"""Shorthand for tests of one register-to-register instruction."""

import ml_dtypes
import numpy as np
from support import attempt

from ptodbg.numerics.elements import BY_DTYPE, BY_NAME

BF16, E4M3, E5M2 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2


def vreg(element):
    return f"!pto.vreg<{256 // BY_NAME[element.removeprefix('!pto.')].size}x{element}>"


def register(numbers, dtype):
    """The numbers, repeated to fill a register."""
    return np.resize(np.array(numbers, dtype), 256 // np.dtype(dtype).itemsize)


def lanes(count, *active):
    """A mask for that many lanes, given as slices or indices; with none, all are active."""
    enabled = np.zeros(count, bool)
    for which in active or [slice(None)]:
        enabled[which] = True
    return enabled


def type_of(value):
    if value.dtype == bool:
        return f"!pto.mask<b{2048 // len(value)}>"
    element = BY_DTYPE[value.dtype].name
    return vreg(element) if value.ndim else element


def attempt_op(name, *operands, to=None, attributes="", before="", target="a5"):
    """Operands are registers, `lanes(…)`, NumPy scalars and keywords. `to` is the results' types."""
    values = {f"x{i}": value for i, value in enumerate(operands) if not isinstance(value, str)}
    words = [f'"{value}"' if isinstance(value, str) else f"%x{i}" for i, value in enumerate(operands)]
    types = [type_of(value) for value in values.values()]
    results = [to or types[0]] if not isinstance(to, list) else to
    names = ", ".join(f"%r{i}" for i in range(len(results)))
    signature = " -> ".join(filter(None, [", ".join(types), ", ".join(results)]))
    text = f"{before}\n{names} = pto.{name} {', '.join(words)} {attributes} : {signature}"
    args = {key: v if v.ndim else v.item() for key, v in values.items()}
    return attempt(text, target, **args)


def compute(name, *operands, to=None, **options):
    """The result, or a list of them if `to` is one. There must be no finding and nothing undefined."""
    debugger = attempt_op(name, *operands, to=to, **options)
    assert debugger.findings == []
    results = [debugger[f"%r{i}"] for i in range(len(to) if isinstance(to, list) else 1)]
    assert all(result.defined.all() for result in results)
    return [result.array for result in results] if isinstance(to, list) else results[0].array


def complaint(name, *operands, **options):
    finding = attempt_op(name, *operands, **options).findings[0]
    return f"{finding.kind}: {finding.message}"


def with_ctrl(*set_bits):
    return f"%ctrl = arith.constant {sum(1 << bit for bit in set_bits)} : i64\npto.set_ctrl %ctrl : i64"
