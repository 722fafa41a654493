"""Lowering the entry and all that it calls to one function, instruction by instruction."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ptodbg.frontend.cpp import atvoss, llvm
from ptodbg.frontend.cpp.debuginfo import Node
from ptodbg.frontend.cpp.emitter import Label
from ptodbg.frontend.cpp.evaluation import Evaluation, Result
from ptodbg.frontend.cpp.instructions import call_instruction, call_intrinsic
from ptodbg.frontend.cpp.llvm import Instruction
from ptodbg.frontend.cpp.names import Declared, Names
from ptodbg.frontend.cpp.outline import Piece, outline_of
from ptodbg.frontend.cpp.promotion import Blocks, promoted
from ptodbg.frontend.cpp.scalars import LONG, TRUTH
from ptodbg.frontend.cpp.values import Constant, Object, Place, Symbol, Value
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Statement
from ptodbg.program.source import Source, Span

MAX_DEPTH = 120
_JUMPS = ("break", "continue", "return", "goto")
_WHOLE = re.compile(r"(?<=[CD])1(?=[EI])")
_SILENT = ("br", "switch", "ret", "phi", "unreachable")
"""Their places are those of braces and keywords, so they begin no statement but for one that jumps."""


class Within(NamedTuple):
    """Where in atvoss a function is."""

    on_behalf_of: Span | None = None
    inner_calls: int = 0
    owners: Collection[Node] = ()
    """Of the graph that is being run."""
    is_in_node: bool = False


_OUTSIDE = Within()


@dataclass(eq=False)
class Frame:
    """A function, at one of the places where it is inlined."""

    function: llvm.Function
    blocks: Blocks
    key: int
    stack: tuple[tuple[str, Span], ...]
    is_shown: bool
    """It is the user's own: not the library's, nor one that the compiler wrote."""
    within: Within = _OUTSIDE
    values: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    declared: list[Declared] = field(default_factory=list)
    statements: dict[Piece, Statement] = field(default_factory=dict)
    merged: dict[str, Object] = field(default_factory=dict)
    """Where the ways into a block leave the value of each of its `phi`s."""
    block: str = ""
    rounds: int = 0
    result: Result | None = None


class Lowering(Evaluation):
    _within = _OUTSIDE

    @cached_property
    def _graphs(self) -> atvoss.Graphs:
        return atvoss.Graphs(self.info, self._source_of)

    def _source_of(self, function: Node) -> Source | None:
        place = self.place_of(function, function) if function and not function.is_artificial else None
        return place[0] if place else None

    def inline(self, function: llvm.Function, arguments: Sequence[Result], site: Hashable) -> Result | None:
        out, caller = self.out, self.out.statement
        self._require_room(function)
        name = re.sub(r"\b_Float16\b", "half", self.info[function.debug].name)
        within = self._within if _only_forwards(function) else self._enter(self.info[function.debug])
        frame = self.frame_for(
            function, arguments, site, atvoss.shortened(name) if within.on_behalf_of else name
        )
        outer, frame.within, self._within = self._within, within, within
        try:
            self.run(frame)
        finally:
            self._within = outer
        if out.is_reachable and out.statement.stack != caller.stack:
            out.begin(caller, is_resumed=True)
        return frame.result

    def _enter(self, function: Node) -> Within:
        """A function that atvoss instantiates for a node of the author's graph is called from that node."""
        within, caller, source = self._within, self.out.statement, self._source_of(function)
        if not (source and atvoss.is_atvoss(source)):
            return within._replace(on_behalf_of=None) if source else within
        owners = self._graphs.owners(function) or within.owners
        if not within.is_in_node and (node := self._graphs.node(function, owners)):
            inner_calls = within.inner_calls + bool(within.on_behalf_of)
            self.out.begin(
                Statement(node.span, (*caller.stack, (node.name, caller.span)), {}, None, inner_calls)
            )
            return Within(node.span, inner_calls, owners, is_in_node=True)
        inner_calls = within.inner_calls + bool(within.on_behalf_of)
        return Within(within.on_behalf_of or caller.span, inner_calls, owners, within.is_in_node)

    def frame_for(
        self, function: llvm.Function, arguments: Sequence[Result], site: Hashable, name: str
    ) -> Frame:
        node, caller = self.info[function.debug], self.out.statement
        is_shown = bool(node) and not node.is_artificial and self.place_of(node, node) is not None
        is_shown = is_shown and not _only_forwards(function)
        stack = (*caller.stack, (name, caller.span)) if is_shown else caller.stack
        values = {each.atom: argument for each, argument in zip(function.parameters, arguments, strict=False)}
        blocks = function.blocks if is_shown or not self.active else self._helper(function)
        key = self.learnt.keys.setdefault(site, len(self.learnt.keys))
        return Frame(function, blocks, key, stack, is_shown, values=values)

    def _helper(self, function: llvm.Function) -> Blocks:
        if function not in self.learnt.helpers:
            self.learnt.helpers[function] = promoted(function.blocks)
        return self.learnt.helpers[function]

    def run(self, frame: Frame) -> None:
        out, depth = self.out, self.out.vector_depth
        marks = self.info.module.marks.get(frame.function.name, ())
        if "thread function" in marks and self.active and not out.in_threads:
            raise Fault(
                "constraint",
                "this SIMT function is given no threads",
                "Launch it by asc_vf_call, with a dim3.",
            )
        if "launch bound" in marks and (out.in_threads or not self.active):
            out.emit("cpp.launch_bound", [self.info.module.launch_bounds.get(frame.function.name, 0)])
        if "vector function" in marks:
            out.open_vector_scope()
        self.active.append(frame.function)
        self._body(frame)
        self.active.pop()
        # The library opens and closes a `__VEC_SCOPE__` in two calls.
        while out.vector_depth > depth and (frame.is_shown or not out.is_reachable):
            out.close_vector_scope()

    def _require_room(self, function: llvm.Function) -> None:
        """Recursion is unrolled a few levels, and only a run that goes deeper is refused."""
        branching = max(function.callees.count(function.name), 1)
        if (depth := self.active.count(function)) > (32 if branching == 1 else 12 // branching):
            raise Fault("unsupported", f"this recursion is over {depth} calls deep, which is ptodbg's limit")
        if len(self.active) >= MAX_DEPTH:
            raise Fault("unsupported", f"calls are nested {MAX_DEPTH} deep, which is ptodbg's limit")

    # Blocks

    def _body(self, frame: Frame) -> None:
        out, blocks, loops = self.out, frame.blocks, frame.function.loops
        if len(blocks) == 1:
            frame.block, instructions = next(iter(blocks.items()))
            return self._block(frame, instructions, None)
        frame.labels = {name: out.label() for name in blocks}
        done, ends = out.label(), list[int]()
        for position, (name, instructions) in enumerate(blocks.items()):
            is_loop = name in loops and not _is_unrolled(name)
            if position:
                out.place(frame.labels[name], is_loop)
            if out.is_reachable:
                if is_loop:
                    ends.append(loops[name])
                    out.loops.append(out.tick())
                frame.block = name
                self._block(frame, instructions, done)
            elif name in loops:
                del frame.labels[name]
            while ends and ends[-1] <= position:
                ends.pop()
                out.loops.pop()
        return out.place(done)

    def _block(self, frame: Frame, instructions: list[Instruction], done: Label | None) -> None:
        out, last = self.out, instructions[-1]
        try:
            while True:
                self.spend(len(instructions))
                for instruction in instructions:
                    if frame.is_shown and instruction.location:
                        self._arrive(frame, instruction)
                    if instruction is not last:
                        frame.values[instruction.result] = self._lower(frame, instruction)
                    if not out.is_reachable:
                        return
                if not self._leave(frame, last, done):
                    return
                frame.rounds += 1
        except Fault as fault:
            out.refuse(fault)

    def _leave(self, frame: Frame, last: Instruction, done: Label | None) -> bool:
        """True to go through the block again, as the loops that construct an array's items do here."""
        values = [self.value(frame.values, operand) for operand in last.operands]
        if last.opcode == "ret":
            frame.result = values[0] if values else None
            self.out.jump(done) if done else None
        elif last.opcode == "switch":
            self._switch(frame, last, values)
        elif last.opcode == "refused":
            raise Fault("unsupported", last.words[0])
        elif last.opcode == "unreachable":
            self.out.trap()
        elif values and not _decides(values[0], frame.block):
            if _is_unrolled(frame.block) and frame.block in last.words:
                raise Fault(
                    "unsupported", "ptodbg does not model constructing an array that only the run places"
                )
            labels = [self._towards(frame, name) for name in last.words]
            self.out.jump(*labels, condition=self.memory.variable(values[0], TRUTH))
        else:
            target = last.words[not values[0].value & 1] if values else last.words[0]
            label = self._towards(frame, target)
            if target == frame.block and _is_unrolled(target):
                return True
            self.out.jump(label)
        return False

    def _switch(self, frame: Frame, last: Instruction, values: list[Any]) -> None:
        (subject, *cases), (default, *targets) = values, last.words
        for case, target in zip(cases, targets, strict=True):
            test = self.scalars.binary("icmp", ["eq"], self.memory.number(subject), case, case.type)
            if not isinstance(test, Constant):
                following = self.out.label()
                self.out.jump(self._towards(frame, target), following, condition=test.variable)
                self.out.place(following)
            elif test.value:
                return self.out.jump(self._towards(frame, target))
        return self.out.jump(self._towards(frame, default))

    def _towards(self, frame: Frame, target: str) -> Label:
        if target not in frame.labels:
            raise Fault("unsupported", "ptodbg does not model a jump into the middle of a loop")
        for phi in frame.blocks[target]:
            if phi.opcode != "phi":
                break
            if phi.result not in frame.merged:
                frame.merged[phi.result] = self.objects.new((frame.key, phi.result), phi.type)
            value = self.value(frame.values, phi.operands[phi.words.index(frame.block)])
            self.store(frame.merged[phi.result].place, value, phi.type)
        return frame.labels[target]

    # Statements

    def _arrive(self, frame: Frame, instruction: Instruction) -> None:
        location = self.info[instruction.location]
        if not (found := self.place_of(location, location["scope"])):
            return
        source, offset, piece = found
        outline = outline_of(source)
        if piece is None or (
            instruction.opcode in _SILENT and not outline.code.startswith(_JUMPS, piece.start)
        ):
            return
        if instruction.opcode == "declare" and self.info[instruction.words[0]].number("arg"):
            return
        if piece not in frame.statements:
            names = Names(frame.declared, location["scope"])
            frame.statements[piece] = Statement(
                outline.span(piece), frame.stack, names, frame.within.on_behalf_of, frame.within.inner_calls
            )
        self.out.begin(frame.statements[piece])
        self.out.offset = offset

    # Instructions

    def _lower(self, frame: Frame, instruction: Instruction) -> Result | None:
        opcode = instruction.opcode
        if opcode == "alloca":
            if instruction.operands:
                raise Fault("unsupported", "ptodbg does not model an array whose size only the run decides")
            return self.new_object(frame, instruction.result, instruction.type).place
        if opcode == "phi":
            return self.load(frame.merged[instruction.result].place, instruction.type)
        values = [self.value(frame.values, operand) for operand in instruction.operands]
        if opcode == "declare":
            self._declare(frame, instruction, values[0])
            return None
        if opcode == "call":
            return self._call(frame, instruction, values)
        result = self.evaluate(instruction, values)
        if opcode == "store" and frame.declared and (latest := frame.declared[-1]).start == values[1]:
            # A reference is declared before the temporary that it keeps alive is made.
            self.show(latest.start, latest.variable["type"].bare, latest.variable.name)
        return result

    def new_object(self, frame: Frame, address: str, type: llvm.Layout) -> Object:
        variable, key = self.info[frame.function.declared.get(address, "")], (frame.key, address)
        typed = variable["type"].bare
        is_shown = frame.is_shown and bool(variable.name) and not variable.name.startswith("__")
        try:
            is_typed = typed.size == type.size and (is_shown or not type.held or type.held is llvm.UNTYPED)
            made = self.objects.new(key, typed if is_typed else type, variable.name, is_shown and is_typed)
        except Fault:  # It is raised again where the variable is declared.
            made = self.objects.new(key, type)
        for slot in made.slots:
            if slot.is_array and slot.variable.is_temporary:
                self.objects.allocate(slot, is_first=not self.out.in_threads)
            slot.is_const = variable["type"].is_const and not variable.number("arg")
        return made

    def _declare(self, frame: Frame, instruction: Instruction, place: Value) -> None:
        variable, address = self.info[instruction.words[0]], instruction.operands[0].atom
        type = variable["type"].bare
        parameter = next((each for each in frame.function.parameters if each.atom == address), None)
        if way := tuple(instruction.words[1:]):  # A structured binding, or a result built in its caller.
            if frame.is_shown and isinstance(place, Place):
                frame.declared.append(declared := Declared(variable, place, way))
                if target := declared.place:
                    self.show(target, type, variable.name)
            return
        if parameter and parameter.is_copied:
            own = self.objects.new((frame.key, address), type, variable.name, frame.is_shown)
            for slot in own.slots:
                self.objects.allocate(slot) if slot.is_array else None
            self.memory.copy(own.place, place, Constant(type.size, LONG))
            frame.values[address] = place = own.place
        elif isinstance(place, Place) and not (parameter or variable.number("arg")):
            self.begin_life(place.object, type)
        if (
            frame.is_shown
            and isinstance(place, Place)
            and variable.name
            and not variable.name.startswith("__")
        ):
            frame.declared.append(Declared(variable, place))
            self.show(place, type, variable.name)

    def _call(self, frame: Frame, instruction: Instruction, values: list[Any]) -> Result | None:
        callee, *arguments = values
        if not isinstance(callee, Symbol):
            raise Fault(
                "unsupported", "ptodbg does not model a call through a pointer that only the run decides"
            )
        site = (frame.key, instruction, frame.rounds)
        function = self.info.module.functions.get(callee.name)
        if function is None:
            return call_intrinsic(self, callee.name[1:], instruction, arguments)
        if function.instruction is not None:
            return call_instruction(self, function, instruction, arguments, site)
        return self.inline(function, arguments, site)


def _only_forwards(function: llvm.Function) -> bool:
    """clang makes two of a constructor or destructor, and that of a whole object calls that of a base."""
    twins = (
        f"{function.name[: at.start()]}2{function.name[at.end() :]}" for at in _WHOLE.finditer(function.name)
    )
    return any(function.callees == [twin] for twin in twins)


def _decides(condition: Value, label: str) -> bool:
    """A loop's test that holds is still made. Else what follows the loop would wait for the next lowering."""
    if not isinstance(condition, Constant) or condition.value is None:
        return False
    return not (condition.value & 1 and re.fullmatch(r"%(for|while)\.cond\d*", label))


def _is_unrolled(label: str) -> bool:
    return label.startswith(("%arrayctor.loop", "%arraydestroy.body", "%arrayinit.body"))
