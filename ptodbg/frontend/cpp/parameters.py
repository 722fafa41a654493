"""Lowering an entry: its parameters are the launch's inputs."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable

from ptodbg.frontend.cpp import llvm
from ptodbg.frontend.cpp.clang import Point
from ptodbg.frontend.cpp.debuginfo import DebugInfo, Node
from ptodbg.frontend.cpp.lowering import Frame, Lowering
from ptodbg.frontend.cpp.names import Names
from ptodbg.frontend.cpp.objects import Fields
from ptodbg.frontend.cpp.operators.workspace import SYSTEM_WORKSPACE, workspace_position
from ptodbg.frontend.cpp.repairs import Compilation, refusal
from ptodbg.frontend.cpp.tidying import tidy
from ptodbg.frontend.cpp.values import Held, Object, Place, Slot, Value
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault, ReadError
from ptodbg.program.ops import FIELDS, UNTYPED_INPUT, Function, Statement, Variable
from ptodbg.program.types import PointerType, Space

ElementOf = Callable[[str, int], Element | None]
"""Of the array that the user gives for a parameter, by its name and position."""


def lower_entry(
    compilation: Compilation, info: DebugInfo, entry: llvm.Function, element_of: ElementOf
) -> Function:
    """Kernels spell out GM_ADDR as `uint8_t*`, so one that they cast takes the bytes of its input too."""
    function = _lowered(compilation, info, entry, element_of, set())
    recast = {
        position
        for position, each in enumerate(function.parameters)
        if each.type == PointerType(elements.u8, Space.GM)
        and element_of(each.name, position) not in (None, elements.u8)
        and not _points_to_numbers(function, each)
    }
    return _lowered(compilation, info, entry, element_of, recast) if recast else function


def _points_to_numbers(function: Function, parameter: Variable) -> bool:
    """Whether the kernel uses a `uint8_t*`, and as nothing else."""
    derived = {parameter}
    users = []
    for op in function.ops():
        if derived.intersection(op.operands):
            users.append(op)
            derived.update(each for each in op.results if isinstance(each.type, PointerType))
    is_cast = any(isinstance(each.type, PointerType) and each.type.element.size > 1 for each in derived)
    return bool(users) and not is_cast and all(op.attributes.get("size", 1) == 1 for op in users)


def _lowered(
    compilation: Compilation, info: DebugInfo, entry: llvm.Function, element_of: ElementOf, recast: set[int]
) -> Function:
    varying: set[Hashable] = set()
    while True:
        lowering = _Entry(compilation, info, entry, varying)
        lowering.recast = recast
        try:
            lowering.lower(element_of)
        except Fault as fault:
            raise ReadError(fault.message, lowering.function.span, fault.fix, fault.kind) from None
        if not (mistaken := lowering.memory.mistaken - varying):
            break
        varying |= mistaken
    if error := next((error for error in lowering.reached if error.kind == "syntax"), None):
        raise refusal(error)
    tidy(lowering.function, lowering.out, lowering.objects.all)
    return lowering.function


class _Entry(Lowering):
    def __init__(
        self, compilation: Compilation, info: DebugInfo, entry: llvm.Function, varying: set[Hashable]
    ) -> None:
        self._entry, self._node = entry, info[entry.debug]
        head, self._end = compilation.extent_of(Point(self._node.file, self._node.number("scopeLine"), 1))
        self.function = Function(compilation.shown_name(self._node.name), head)
        super().__init__(compilation, info, Statement(head), varying)
        self.function.blocks = self.out.blocks
        self.recast: set[int] = set()
        """The positions of the `uint8_t*` parameters that stand for GM_ADDR."""
        self._moved: list[tuple[Slot, Variable]] = []

    def lower(self, element_of: ElementOf) -> None:
        out, entry, function = self.out, self._entry, self.function
        self.spend(0, foreseen=self.info.module.inlined_size(entry.name))
        for constructor in self.info.module.constructors:
            self.inline(constructor, [], constructor.name)
        if entry.has_result_pointer:
            raise Fault("unsupported", "ptodbg does not model an entry that returns an object")
        variables = (self.info[each] for each in entry.declared.values())
        declared = {variable.number("arg"): variable for variable in variables}
        arguments = [
            self._argument(declared[position + 1], operand, element_of)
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

    def _set_system_workspace(self, arguments: list[Value]) -> None:
        """As the wrapper does that the build puts around a kernel."""
        names = [each.name for each in self.function.parameters]
        position = workspace_position(names, self.function.span.text)
        if position is not None and self.info.module.variable(SYSTEM_WORKSPACE):
            place = self._global(SYSTEM_WORKSPACE)
            assert isinstance(place, Place)
            self.memory.write(place.object.slots[0], arguments[position], is_first=True)

    def new_object(self, frame: Frame, address: str, type: llvm.Layout) -> Object:
        """A parameter is its own variable, unless the kernel may change it and `--save` still needs it."""
        made = super().new_object(frame, address, type)
        position = self.info[frame.function.declared.get(address, "")].number("arg") - 1
        if frame.function is self._entry and len(self.active) == 1 and position >= 0:
            parameter, slot = self.function.parameters[position], made.slots[0]
            mentions = re.findall(rf"^.*{re.escape(address)}[,)].*", self._entry.body, re.MULTILINE)
            is_fixed = sum(not re.search("= load |#dbg_", line) for line in mentions) == 1
            is_argument = isinstance(passed := frame.values[self._entry.parameters[position].atom], Held)
            if is_argument and (is_fixed or not isinstance(parameter.type, PointerType)):
                slot.variable = passed.variable
            elif is_argument:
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
