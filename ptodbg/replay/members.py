"""The members of C++ structs. A local struct's are variables, and those of one in memory are found here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ptodbg.launch.arguments import Argument
from ptodbg.machine.memory import Place
from ptodbg.machine.values import Pointer
from ptodbg.program.ops import FIELDS, Variable


def with_dots(text: str) -> str:
    """A member has one name, whether it is reached through a pointer or not."""
    return text.replace("->", ".")


def fields_in_memory(bindings: Mapping[str, tuple[Variable, Any]]) -> Iterator[tuple[str, Place]]:
    """Of each struct that a name points to. A binding is a variable and its frame."""
    for name, (variable, frame) in bindings.items():
        if FIELDS in variable.attributes and isinstance(pointer := frame.values[variable.slot], Pointer):
            for path, (offset, element, shape) in variable.attributes[FIELDS]().items():
                yield name + path, pointer.plus_bytes(offset).window(shape, element=element)


def listed_tensors(arguments: Iterable[Argument]) -> Iterator[tuple[str, Place]]:
    """Each tensor of a list is an argument, with a name such as `x[0]`."""
    for argument in arguments:
        if argument.variable.name.endswith("]"):
            yield argument.variable.name, argument.value.window(argument.shape or ())


def members_of(name: str, names: Iterable[str]) -> list[str]:
    name = with_dots(name).removeprefix("*")
    return [each for each in dict.fromkeys(names) if each.startswith((f"{name}.", f"{name}["))]
