"""memref: allocations, and loads and stores through them."""

from __future__ import annotations

from math import prod

from ptodbg.isa.builtin.shaped import Shaped
from ptodbg.isa.builtin.shapes import Integers, filled_in, indexed, marked_instruction, size_along
from ptodbg.isa.builtin.values import constant_value
from ptodbg.isa.define.assembler import Assembler
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import structure
from ptodbg.isa.define.rules import same_element
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Buffer, Place, dense_strides
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import View
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Op, Unread
from ptodbg.program.types import Space, TensorType, ViewType, format_shape

_STATIC_LAYOUT = Rule(
    "the result's strides and offset are static",
    lambda o: None not in (*(o.result.strides or ()), o.result.offset),
    kind="unsupported",
)


def allocated(core: Core, name: str, type: ViewType, shape: Integers, space: Space = Space.GM) -> View:
    """Bytes of its own, in `space` unless the type names another."""
    usual, lead, size = dense_strides(shape), type.offset or 0, type.element.size
    strides = tuple(a if b is None else b for a, b in zip(usual, type.strides or usual, strict=False))
    last = lead + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))
    buffer = core.allocate(name, type.space or space, (last + 1) * size if prod(shape) else 0)
    return View(buffer, type.element, lead * size, shape, strides, lead=lead)


def _allocation(name: str, space: Space) -> None:
    @marked_instruction(
        name,
        "result = new memory, not yet written",
        rules=[_STATIC_LAYOUT],
        segments="sizes symbols",
    )
    def body(core: Core, sizes: Integers = (), *, result: ViewType, op: Op) -> View:
        return allocated(core, op.results[0].name, result, filled_in(result, sizes), space)


_allocation("memref.alloc", Space.GM)
_allocation("memref.alloca", Space.STACK)


@marked_instruction("memref.dealloc", "gives the memory back, so that it holds nothing defined")
def _dealloc(core: Core, memref: View) -> None:
    core.clobber(memref)


def element_at(view: View, indices: Integers) -> Place:
    ones = (1,) * view.rank
    place = view.partition(indices, ones).window(ones, ())
    place.owner = view
    return place


@marked_instruction("memref.load", "result = memref[indices]", rules=[indexed("memref", "indices")])
def _load(core: Core, memref: View, indices: Integers) -> Cells:
    return core.read(element_at(memref, indices))


@marked_instruction(
    "memref.store",
    "memref[indices] = value",
    rules=[indexed("memref", "indices"), same_element("value memref")],
)
def _store(core: Core, value: Scalar, memref: View, indices: Integers) -> None:
    core.write(element_at(memref, indices), value)


def _copying_pipe(o: Operands) -> Pipe:
    if o.source.space is not Space.UB:
        return Pipe.MTE2
    return Pipe.V if o.dst.space is Space.UB else Pipe.MTE3


@marked_instruction("memref.copy", "dst = source", pipe=_copying_pipe, rules=[same_element("source dst")])
def _copy(core: Core, source: View, dst: Out[View]) -> None:
    if source.shape != dst.shape:
        message = f"the source is {format_shape(source.shape)}, but the target is {format_shape(dst.shape)}"
        raise Fault("constraint", message, "Copy between subviews of one shape.")
    core.write(dst, core.read(source))


@marked_instruction("memref.dim", "result = the size of source along an axis")
def _dim(core: Core, source: View, index: int) -> int:
    return size_along(source.shape, index)


@marked_instruction("memref.rank", "result = the number of source's axes")
@marked_instruction("tensor.rank", "result = the number of source's axes")
def _rank(core: Core, source: Shaped) -> int:
    return len(source.shape)


@structure("memref.get_global", "result = the memref.global of that name")
def _get_global(asm: Assembler, op: Op) -> None:
    name = op.attributes.get("name") or next(iter(op.items), "")
    declared = {each.attributes.get("sym_name"): each.attributes for each in asm.linker.program.globals}
    if not isinstance(name, str) or name not in declared:
        raise Fault("constraint", f"there is no memref.global @{name}")
    type, initial = declared[name].get("type"), declared[name].get("initial_value")
    if not isinstance(type, ViewType) or None in type.sizes or type.strides:
        raise Fault("unsupported", f"ptodbg does not model a global {type}")
    if [result.type for result in op.results] != [type]:
        raise Fault("constraint", f"@{name} is a {type}", "Give the result that type.")
    has_contents = isinstance(initial, list | Unread)
    if not has_contents and initial not in (None, True, "uninitialized"):
        raise Fault("unsupported", f"ptodbg does not read the initial value of @{name}")
    element, shape = type.element, type.shape
    contents = constant_value(initial, TensorType(element, shape)) if has_contents else None

    def run(core: Core) -> None:
        memories, key = core.launch.globals, ("global", name)
        if key not in memories:
            memories[key] = Buffer.unwritten(f"@{name}", type.space or Space.GM, prod(shape) * element.size)
            if contents is not None:
                Place(memories[key], element, 0, shape).store(contents.values, None)
        core.assign(op.results[0], View(memories[key], element, 0, shape, dense_strides(shape)))

    asm.emit(op, run)
