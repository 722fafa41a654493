"""Shorthand for tests that run one HIVM vector op on arrays."""

import numpy as np
from support import attempt, run

from ptodbg.numerics.elements import BY_DTYPE

UB = ", #hivm.address_space<ub>"


def type_of(array, form="tensor", space=""):
    element = BY_DTYPE[array.dtype]
    return f"{form}<{'x'.join(map(str, (*array.shape, element)))}{space}>" if array.ndim else str(element)


def program(head, ins, outs, tail="", form="tensor", space="", **clauses):
    """The op's text and its arguments. `outs` give only their types; `clauses` stand between ins and outs."""
    args = {}

    def group(name, arrays):
        named = {f"{name}{number}": np.asarray(array) for number, array in enumerate(arrays)}
        args.update(named)
        types = ", ".join(type_of(array, form, space) for array in named.values())
        return f"{name}({', '.join(f'%{key}' for key in named)} : {types})" if named else ""

    groups = [group("ins", ins), *(group(name, [array]) for name, array in clauses.items())]
    text = f"hivm.hir.{head} {' '.join(groups)} {group('outs', [np.zeros_like(a) for a in outs])} {tail}"
    if form == "tensor":
        results = ", ".join(f"%result{number}" for number in range(len(outs)))
        text = f"{results} = {text} -> {', '.join(map(type_of, outs))}"
    return text, {name: array if array.ndim else array.item() for name, array in args.items()}


def assert_gives(expected, head, ins, tail="", rtol=0, **clauses):
    """In tensor form and in memref form. `expected` is an array, or a list with one for each destination."""
    outs = expected if isinstance(expected, list) else [expected]
    for form, prefix in (("tensor", "%result"), ("memref", "%outs")):
        text, args = program(head, ins, outs, tail, form, **clauses)
        debugger = run(text, **args)
        for number, want in enumerate(outs):
            value = debugger[f"{prefix}{number}"]
            assert value.defined.all()
            if rtol:
                np.testing.assert_allclose(value.array, want, rtol=rtol)
            else:
                np.testing.assert_array_equal(value.array, want)


def finding_of(head, ins, outs, tail="", form="tensor", space="", **clauses):
    """The op's first finding."""
    text, args = program(head, ins, outs, tail, form, space, **clauses)
    return attempt(text, **args).findings[0]
