"""Making a statement take few steps, by taking back most of the copies made at each load and store."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from ptodbg.frontend.cpp.atvoss import pass_over_scheduling
from ptodbg.frontend.cpp.emitter import Emitter
from ptodbg.frontend.cpp.llvm import UNTYPED
from ptodbg.frontend.cpp.outline import outline_of
from ptodbg.frontend.cpp.phrases import phrase_at
from ptodbg.frontend.cpp.values import Object
from ptodbg.isa.cpp.integers import ARITHMETIC, COMPARISONS
from ptodbg.isa.cpp.variables import is_whole, unset
from ptodbg.isa.define.placement import SIMT_ENTRY
from ptodbg.isa.define.records import records_of
from ptodbg.machine.targets import REGISTER_BYTES, Pipe
from ptodbg.numerics.elements import i1
from ptodbg.program.ops import Block, Function, Item, Op, Variable, walk
from ptodbg.program.traits import Trait
from ptodbg.program.types import MaskType, PointerType, RegisterType, ScalarType, TileType

_OPERATORS = {f"cpp.{name}" for name in (*ARITHMETIC, *COMPARISONS)}
_WITHOUT_EFFECT = {
    *(
        f"cpp.{name}"
        for name in ("assign", "convert", "reinterpret", "offset", "pointer_cast", "array", "half")
    ),
    *_OPERATORS,
}
_COPIES = ("cpp.assign", "cpp.convert", "cpp.pointer_cast")
_THROUGH_POINTERS = ("cpp.store", "cpp.copy", "cpp.fill")


def tidy(function: Function, out: Emitter, objects: list[Object]) -> None:
    slots = [slot for each in objects for slot in each.slots]
    escaped = {slot.variable for slot in slots if slot.has_escaped}
    blocks = list(_blocks(function.blocks))
    copies: dict[Variable, Variable] = {}
    for block in blocks:
        _read_in_place(block, escaped, copies)
        if not (block.ops and block.ops[-1].regions):
            copies = {}
    followed = {slot.variable for slot in slots if slot.target}
    uses = _drop_unused(blocks, escaped, followed)
    stored = {slot.variable for slot in slots}
    for block in blocks:
        _write_in_place(block, uses, stored)
        _drop_declarations(block)
        _drop_statements(block)
    pass_over_scheduling(function.blocks)
    if _is_simt_kernel(function):
        function.attributes[SIMT_ENTRY] = True
    undeclared = {
        s.variable for each in objects for s in each.slots if s.variable.is_temporary or not each.is_typed
    }
    _number(function, out, [slot.variable for slot in slots if slot.has_escaped], undeclared)


def _is_simt_kernel(function: Function) -> bool:
    """It does what threads do, and nothing that a pipe does."""
    names = {op.name for block in function.blocks for op in block.ops}
    records = [record for name in names for record in records_of(name)]
    is_plain = all(record.pipe is Pipe.S for record in records) and not names & {
        "cpp.threads",
        "pto.vecscope",
    }
    return is_plain and any(Trait.OF_THREADS in record.traits for record in records)


def _blocks(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        for op in block.ops[-1:]:
            for region in op.regions:
                yield from _blocks(region)


def _substitute(items: list[Item], copies: dict[Variable, Variable]) -> None:
    for position, item in enumerate(items):
        if type(item) is Variable:
            items[position] = copies.get(item, item)
        elif type(item) is list:
            _substitute(item, copies)


def _read_in_place(block: Block, escaped: set[Variable], copies: dict[Variable, Variable]) -> None:
    """A variable stands for a copy of it, until it changes."""
    made_of: dict[Variable, list[Variable]] = {}
    for copy, variable in copies.items():
        made_of.setdefault(variable, []).append(copy)
    for op in block.ops:
        _substitute(op.items, copies)
        for clause in op.clauses:
            _substitute(clause.items, copies)
        for changed in escaped & made_of.keys() if op.name in _THROUGH_POINTERS else op.results:
            for copy in made_of.pop(changed, ()):
                del copies[copy]
        if op.attributes.pop("is_load", False):
            copies[op.results[0]] = op.items[0]
            made_of.setdefault(op.items[0], []).append(op.results[0])


def _drop_unused(blocks: list[Block], escaped: set[Variable], followed: set[Variable]) -> Counter[Variable]:
    """Returns how often each variable is still read."""
    waiting: dict[Variable, list[Op]] = {}
    pending: list[Op] = []
    for op in (op for block in blocks for op in block.ops):
        result = op.results[0] if op.name in _WITHOUT_EFFECT else None
        if result and (result.is_temporary or result in followed) and result not in escaped:
            waiting.setdefault(result, []).append(op)
        else:
            pending.append(op)
    uses: Counter[Variable] = Counter()
    for op in pending:
        for operand in op.operands:
            uses[operand] += 1
            pending += waiting.pop(operand, ())
    kept = set(pending)
    for block in blocks:
        block.ops = [op for op in block.ops if op in kept]
    return uses


def _takes_any_type(op: Op, given: Variable, wanted: Variable) -> bool:
    """Whether the op that makes the one can as well make the other, which is a conversion of it."""
    if isinstance(given.type, PointerType):
        is_cast = op.name == "cpp.offset" or (
            op.name == "cpp.pointer_cast" and not is_whole(op.items[0].type)
        )
        return is_cast and isinstance(wanted.type, PointerType)
    if not (isinstance(given.type, ScalarType) and isinstance(wanted.type, ScalarType)):
        return False
    if not (is_whole(given.type) and is_whole(wanted.type)):
        return False
    own, other = given.type.element, wanted.type.element
    if op.name not in _OPERATORS:
        return op.name == "cpp.load" and own.bits == other.bits
    # One that has taken a conversion over already must not lose what that cuts off.
    return other.bits <= own.bits or own in (op.attributes["type"], i1)


def _write_in_place(block: Block, uses: Counter[Variable], stored: set[Variable]) -> None:
    """An op puts its result straight where the next would copy it."""
    ops: list[Op] = []
    for op in block.ops:
        maker = ops[-1] if ops else None
        source = op.items[0] if op.name in _COPIES else None
        if maker and source in maker.results and uses[source] == 1 and source not in stored:
            result, is_copy = op.results[0], op.name == "cpp.assign"
            is_alias = isinstance(result.type, TileType) and maker.name == "cpp.load"
            # A record may read its result's type, and a mask variable's changes with what it is given.
            is_alike = source.type in (result.type, MaskType(None), UNTYPED)
            fits = is_alike and not is_alias if is_copy else _takes_any_type(maker, source, result)
            if fits and result not in maker.results and maker.name != "cpp.array":
                maker.results[maker.results.index(source)] = result
                result.definition = maker if result.definition else None
                continue
        if not (op.name == "cpp.assign" and source is op.results[0]):
            ops.append(op)
    block.ops = ops


def _drop_declarations(block: Block) -> None:
    """Of what its own statement goes on to initialise."""
    declaring: dict[Variable, Op] = {}
    for op in block.ops:
        for operand in op.operands if declaring else ():
            declaring.pop(operand, None)
        for result in op.results:
            if op.name == "cpp.declare":
                declaring |= {} if isinstance(result.type, RegisterType) else {result: op}
            elif (declaration := declaring.pop(result, None)) and declaration.statement is op.statement:
                declaration.results.remove(result)
    block.ops = [op for op in block.ops if op.results or op.name != "cpp.declare"]


def _drop_statements(block: Block) -> None:
    """A statement needs no op of its own where it has another to stop before."""
    ops: list[Op] = []
    for op, following in zip(block.ops, [*block.ops[1:], None], strict=False):
        if op.name != "cpp.statement":
            ops.append(op)
            continue
        is_resumed = op.attributes.pop("is_resumed")
        if following and following.statement is op.statement and following.name != "cpp.statement":
            following.starts_statement = not (is_resumed and following.name == "cf.br")
        elif not is_resumed:
            ops.append(op)
    block.ops = ops


def _unfinished(out: Emitter) -> set[Variable]:
    """All that a macro or a library call computes is placed at its name, but only the last is its value."""
    found: set[Variable] = set()
    for _, group in groupby(out.origins, out.origins.get):
        computed = [each for each in group if not (each.definition and each.definition.name in _COPIES)]
        found.update(computed[:-1])
    return found


def _number(function: Function, out: Emitter, escaped: list[Variable], undeclared: set[Variable]) -> None:
    """Gives a slot and a name to each variable that is left, and the constants their values."""
    used = dict.fromkeys([*function.parameters, *escaped])
    for op in walk(function.blocks):
        variables = op.results + op.operands
        used.update(dict.fromkeys(variables))
        if lanes := [each.type.lanes for each in variables if isinstance(each.type, RegisterType)]:
            for mask in (each for each in variables if each.type == MaskType(None)):
                mask.type = MaskType(max(REGISTER_BYTES // min(lanes), 1), is_guessed=True)
    values, unfinished = {}, _unfinished(out)
    for variable in used:
        variable.slot = len(function.variables)
        function.variables.append(variable)
        if variable in out.constants:
            values[variable] = out.constants[variable]
        elif variable in undeclared and variable not in function.parameters:
            values[variable] = unset(variable.type)
        if not variable.name:
            (source, start, end), offset = out.origins[variable]
            variable.name = phrase_at(outline_of(source).code[start:end], offset - start) or "value"
            if variable in unfinished and re.fullmatch(r"[\w:]+(<.*>)? ?\(.*[)…]", variable.name):
                variable.name = f"part of {variable.name}"
    first = Op("cpp.constants", function.span, attributes={"values": values}, is_constant=True)
    first.statement, first.starts_statement = out.head, False
    out.prologue.ops.insert(0, first)
