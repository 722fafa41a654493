"""Shorthand for tests of one VMI op."""

import numpy as np
from support import attempt

from ptodbg.numerics.elements import BY_DTYPE


def vec(lanes, element, layout=""):
    kind = "mask" if element in ("pred", "b8", "b16", "b32") else "vreg"
    return f"!pto.vmi.{kind}<{lanes}x{element}{layout and f', #pto.vmi.layout<{layout}>'}>"


def element_of(value):
    name = BY_DTYPE[value.dtype].name
    return "pred" if value.dtype == bool else f"s{name}" if value.ndim and name[0] == "i" else name


def attempt_vmi(name, *operands, to=None, attributes=""):
    """An operand is an array, a NumPy scalar, a pair of either and its type, or a keyword."""
    words, types, args = [], [], {}
    for number, operand in enumerate(operands):
        if isinstance(operand, str):
            words.append(f'"{operand}"')
            continue
        value, type = operand if isinstance(operand, tuple) else (operand, None)
        words.append(f"%x{number}")
        types.append(type or (vec(value.size, element_of(value)) if value.ndim else element_of(value)))
        args[f"x{number}"] = value if value.ndim else value.item()
    results = to if isinstance(to, list) else [to or types[0]]
    names = ", ".join(f"%r{number}" for number in range(len(results)))
    signature = " -> ".join(filter(None, [", ".join(types), ", ".join(results)]))
    return attempt(f"{names} = pto.vmi.{name} {', '.join(words)} {attributes} : {signature}", **args)


def gives(expected, name, *operands, **options):
    """Checks each result, which has the type of what is expected of it unless `to` says otherwise."""
    expected = expected if isinstance(expected, list) else [expected]
    options.setdefault("to", [vec(each.size, element_of(each)) if each.ndim else "i32" for each in expected])
    debugger = attempt_vmi(name, *operands, **options)
    assert debugger.findings == []
    for number, wanted in enumerate(expected):
        assert debugger[f"%r{number}"].defined.all()
        np.testing.assert_array_equal(debugger[f"%r{number}"].array, wanted)
    return debugger


def signless(array):
    return array, vec(array.size, f"i{8 * array.itemsize}")


def index(number):
    return np.int64(number), "index"
