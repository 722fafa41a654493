"""A list of tensors as one argument: a table of their shapes and addresses, as the runtime writes it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ptodbg.isa.units.addresses import reserve_addresses
from ptodbg.launch.arguments import Argument, Request, make_argument
from ptodbg.launch.inputs import Inputs
from ptodbg.launch.options import LaunchOptions
from ptodbg.launch.supplied import element_of
from ptodbg.machine.core import Core
from ptodbg.machine.launch import Launch
from ptodbg.machine.memory import Buffer
from ptodbg.machine.values import Pointer
from ptodbg.numerics import elements
from ptodbg.program.findings import UsageError
from ptodbg.program.ops import UNTYPED_INPUT, Variable
from ptodbg.program.types import PointerType, Space


def fill_lists(
    launch: Launch[Core], arguments: Sequence[Argument], inputs: Inputs, options: LaunchOptions
) -> list[Argument]:
    """The tensors of all lists, which become arguments of their own after the kernel's."""
    tensors: list[Argument] = []
    for argument in (each for each in arguments if each.listed):
        first = len(tensors)
        for number, given in enumerate(argument.listed):
            name = f"{argument.variable.name}[{number}]"
            shape, element = inputs.declared_item(argument.variable.name, argument.position, number)
            if isinstance(given, np.ndarray):
                element = element or element_of(given)
            elif not (shape and element):
                raise UsageError(f"{name} needs its shape and type, as in --shape '{name}=4x8xf32'")
            type = PointerType(element or elements.u8, Space.GM)
            variable = Variable(name, type, argument.variable.slot, attributes={UNTYPED_INPUT: True})
            position = len(arguments) + len(tensors)
            tensors.append(make_argument(Request(position, variable, given, shape, element, options)))
        _write_table(launch, argument, tensors[first:])
    return tensors


def _write_table(launch: Launch[Core], argument: Argument, tensors: list[Argument]) -> None:
    """Where the addresses begin; each rank, number and shape; the addresses. Number 0 is the count."""
    words: list[int] = []
    for number, tensor in enumerate(tensors):
        shape = tensor.shape or (1,)
        words += [len(shape) | (number or len(tensors)) << 32, *shape]
    addresses = reserve_addresses(launch, [tensor.value.buffer for tensor in tensors])
    table = np.array([8 * (1 + len(words)), *words, *addresses], np.uint64)
    argument.value = Pointer(
        buffer := Buffer(argument.variable.name, Space.GM, table.view(np.uint8)), elements.u8
    )
    buffer.is_argument = True
