"""Lowering an entry: its parameters are the launch's inputs."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from ptodbg.frontend.cpp import llvm
from ptodbg.frontend.cpp.clang import Point
from ptodbg.frontend.cpp.debuginfo import DebugInfo, Node
from ptodbg.frontend.cpp.evaluation import Learnt, Result
from ptodbg.frontend.cpp.lowering import Frame, Lowering
from ptodbg.frontend.cpp.names import Names
from ptodbg.frontend.cpp.objects import Fields
from ptodbg.frontend.cpp.operators.given_fields import FieldMemory
from ptodbg.frontend.cpp.operators.roles import RESERVED_WORKSPACE, SYSTEM_WORKSPACE, mark_roles, workspace_of
from ptodbg.frontend.cpp.operators.usage import Usage, retype, usages
from ptodbg.frontend.cpp.repairs import Compilation, refusal
from ptodbg.frontend.cpp.tidying import tidy
from ptodbg.frontend.cpp.values import Address, Held, Object, Place, Slot, Value
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault, ReadError
from ptodbg.program.ops import FIELDS, UNTYPED_INPUT, Function, Statement, Variable
from ptodbg.program.types import PointerType, Space

ElementOf = Callable[[str, int], Element | None]
"""Of the array that the user gives for a parameter, by its name and position."""
_BYTES = PointerType(elements.u8, Space.GM)


class Given(NamedTuple):
    """What the reader needs to know of the inputs."""

    element_of: ElementOf
    has_parts: Callable[[str, int], bool]
    follows_build: bool


def lower_entries(
    halves: Sequence[tuple[Compilation, llvm.Module, llvm.Function]], given: Given
) -> list[Function]:
    """The halves of a mixed kernel share their arguments, so what either says of one holds for both."""
    entries = [
        _lowered(compilation, DebugInfo(module), entry, given) for compilation, module, entry in halves
    ]
    joined = [Usage() for _ in entries[0].usages]
    for entry in entries:
        for usage, own in zip(joined, entry.usages, strict=False):
            usage.join(own)
    for entry in entries:
        if given.follows_build:
            entry.follow(joined, given)
        tidy(entry.function, entry.out, entry.objects.all)
    return [entry.function for entry in entries]


def _lowered(compilation: Compilation, info: DebugInfo, entry: llvm.Function, given: Given) -> _Entry:
    """Kernels spell out GM_ADDR as `uint8_t*`, so one that they cast takes the bytes of its input too."""
    learnt = Learnt()
    recast: set[int] = set()
    while True:
        lowering = _Entry(compilation, info, entry, learnt)
        lowering.recast = recast
        try:
            lowering.lower(given)
        except Fault as fault:
            raise ReadError(fault.message, lowering.function.span, fault.fix, fault.kind) from None
        found = {
            position
            for position, each in enumerate(lowering.function.parameters)
            if each.type == _BYTES
            and given.element_of(each.name, position) not in (None, elements.u8)
            and not lowering.usages[position].is_of_bytes
        }
        if lowering.memory.mistaken <= learnt.varying and found <= recast:
            if error := next((error for error in lowering.reached if error.kind == "syntax"), None):
                raise refusal(error)
            return lowering
        learnt.varying |= lowering.memory.mistaken
        recast |= found


class _Entry(Lowering):
    def __init__(
        self, compilation: Compilation, info: DebugInfo, entry: llvm.Function, learnt: Learnt
    ) -> None:
        self._entry, self._node = entry, info[entry.debug]
        head, self._end = compilation.extent_of(Point(self._node.file, self._node.number("scopeLine"), 1))
        self.function = Function(compilation.shown_name(self._node.name), head)
        super().__init__(compilation, info, Statement(head), learnt)
        self.function.blocks = self.out.blocks
        self.recast: set[int] = set()
        """The positions of the `uint8_t*` parameters that stand for GM_ADDR."""
        self._moved: list[tuple[Slot, Variable]] = []
        self._tilings: list[tuple[Variable, Node]] = []
        """The pointers that `GET_TILING_DATA` and its kin are given, each with its struct."""
        self._lists: list[Variable] = []
        self.usages: list[Usage] = []

    def lower(self, given: Given) -> None:
        out, entry, function = self.out, self._entry, self.function
        variables = (self.info[each] for each in entry.declared.values())
        declared = {variable.number("arg"): variable for variable in variables}
        if any(given.has_parts(each.name, number - 1) for number, each in declared.items() if number):
            self.memory = self.calls.memory = FieldMemory(out, self.scalars)
        self.spend(0, foreseen=self.info.module.inlined_size(entry.name))
        for constructor in self.info.module.constructors:
            self.inline(constructor, [], constructor.name)
        if entry.has_result_pointer:
            raise Fault("unsupported", "ptodbg does not model an entry that returns an object")
        arguments = [
            self._argument(declared[position + 1], operand, given.element_of)
            for position, operand in enumerate(entry.parameters)
        ]
        function.blocks[0].arguments = function.parameters
        self._set_system_workspace(arguments)
        frame = self.frame_for(entry, arguments, "entry", function.name)
        self.run(frame)
        out.begin(Statement(self._end, frame.stack, Names(frame.declared, self._node)))
        for slot, parameter in self._moved:  # From here on, its name means the argument.
            self.memory.write(slot, Held(parameter))
        out.emit("func.return")
        self.usages = usages(function, out.constants)
        for usage in self.usages:
            usage.tilings = [type for pointer, type in self._tilings if usage.offsets.get(pointer) == 0]
            usage.is_list = any(pointer in usage.offsets for pointer in self._lists)

    def follow(self, usages: list[Usage], given: Given) -> None:
        """Gives each pointer to bytes the type and the role that the kernel does."""
        retyped: dict[Variable, Element] = {}
        for position, (parameter, usage) in enumerate(zip(self.function.parameters, usages, strict=False)):
            if parameter.type != _BYTES or (usage.is_of_bytes and UNTYPED_INPUT not in parameter.attributes):
                continue
            parameter.attributes[UNTYPED_INPUT] = True
            moved = [slot for slot, each in self._moved if each is parameter]
            is_free = not (
                given.has_parts(parameter.name, position) or any(slot.has_escaped for slot in moved)
            )
            if is_free and usage.element:
                retyped |= dict.fromkeys([parameter, *(slot.variable for slot in moved)], usage.element)
        retype(self.function, retyped)
        mark_roles(self.function, usages)
        if isinstance(self.memory, FieldMemory):
            self.memory.settle(self.function.parameters, self.usages)

    def inline(self, function: llvm.Function, arguments: Sequence[Result], site: Hashable) -> Result | None:
        node = self.info[function.debug]
        if node.name.startswith("__tiling_at<") and isinstance(pointer := arguments[0], Held):
            self._tilings.append((pointer.variable, next(node.template_arguments)[1]))
        elif node.name == "__list_at" and isinstance(pointer := arguments[0], Held):
            self._lists.append(pointer.variable)
        return super().inline(function, arguments, site)

    def _set_system_workspace(self, arguments: list[Value]) -> None:
        """As the wrapper does that the build puts around a kernel."""
        if (workspace := workspace_of(self.function)) and self.info.module.variable(SYSTEM_WORKSPACE):
            place = self._global(SYSTEM_WORKSPACE)
            assert isinstance(place, Place)
            position = self.function.parameters.index(workspace)
            self.memory.write(place.object.slots[0], arguments[position], is_first=True)
            if self._is_wrapped():
                arguments[position] = self.memory.moved(arguments[position], RESERVED_WORKSPACE)

    def _is_wrapped(self) -> bool:
        """The wrapper of an operator with tiling data passes on only the user's part of the workspace."""
        return any("GET_TILING_DATA" in source.text for source in self.compilation.headers.used)

    def new_object(self, frame: Frame, address: str, type: llvm.Layout) -> Object:
        """A parameter is its own variable, unless the kernel may change it and `--save` still needs it."""
        made = super().new_object(frame, address, type)
        position = self.info[frame.function.declared.get(address, "")].number("arg") - 1
        if frame.function is self._entry and len(self.active) == 1 and position >= 0:
            parameter, slot = self.function.parameters[position], made.slots[0]
            mentions = re.findall(rf"^.*{re.escape(address)}[,)].*", self._entry.body, re.MULTILINE)
            is_fixed = sum(not re.search("= load |#dbg_", line) for line in mentions) == 1
            passed = frame.values[self._entry.parameters[position].atom]
            if isinstance(passed, Held) and (is_fixed or not isinstance(parameter.type, PointerType)):
                slot.variable = passed.variable
            elif isinstance(passed, Held | Address):
                slot.variable.type = parameter.type
                self._moved.append((slot, parameter))
        return made

    def _argument(self, variable: Node, operand: llvm.Operand, element_of: ElementOf) -> Value:
        """A struct comes as its bytes, and a pointer that does not say where it points is to GM."""
        position, type = len(self.function.parameters), variable["type"].bare
        name = variable.name or f"arg{position}"
        passed = type.target if type.is_reference else type
        is_indirect = type.is_reference or not type.held or operand.is_copied
        in_memory = isinstance(operand.type.held, PointerType) and operand.type.held.space is not Space.STACK
        if is_indirect and passed.stands_for and not in_memory:
            made = self.objects.new(name, passed, name, is_shown=True)
            self.function.parameters.append(made.slots[0].variable)
            made.slots[0].set_in = self.out.root
            return made.place
        held = operand.type.held if isinstance(operand.type.held, PointerType) else type.held
        assert held
        self.function.parameters.append(parameter := Variable(name, held, -1))
        if isinstance(held, PointerType):
            target = type.target if type.is_pointer else type
            element, given = target.element, element_of(name, position)
            is_bytes = element is elements.u8 and (
                _is_gm_addr(variable["type"]) or position in self.recast or (given and given.is_float)
            )
            if element is None or is_bytes:
                parameter.attributes[UNTYPED_INPUT] = True
                element = given if given and not target.members else elements.u8
            if target.members and not target.held:
                parameter.attributes[FIELDS] = Fields(target)
            parameter.type = PointerType(element, Space.GM if held.space is Space.STACK else held.space)
        return Held(parameter)


def _is_gm_addr(type: Node) -> bool:
    return bool(type) and (type.name == "__byte" or _is_gm_addr(type["baseType"]))
