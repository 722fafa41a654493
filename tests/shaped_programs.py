"""Shorthand for tests of memref, tensor and vector ops."""

import re

from support import attempt, run

DYNAMIC = -(2**63)


def function(parameters, body):
    """A kernel around the body. It defines the indices `%c0`, `%c1`, … that the body uses."""
    numbers = sorted(set(re.findall(r"%c(\d+)\b", body)))
    constants = "".join(f"%c{number} = arith.constant {number} : index\n" for number in numbers)
    return f"func.func @kernel({parameters}) {{\n{constants}{body}\nreturn\n}}\n"


def value_of(name, parameters, body, **args):
    """What a name holds at the end, with None for each undefined element."""
    value = run(function(parameters, body), **args)[name]
    numbers = value.array.astype(object)
    numbers[~value.defined] = None
    return numbers.tolist()


def complaint(parameters, body, **args):
    """The kind and message of the one finding."""
    (finding,) = attempt(function(parameters, body), **args).findings
    return f"{finding.kind}: {finding.message}"
