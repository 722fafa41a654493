"""What the high-level calls share: their overloads, their scratch space, and rows of elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, TypeAlias

from ptodbg.isa.ascendc.resources.pools import free_stack
from ptodbg.isa.ascendc.tensors import require_room
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.hazards import Apart, Clobbers, Hazard, ResetsMask
from ptodbg.isa.define.operands import Out, Scratch
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import each
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import concatenate
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.ctrl import require_unsaturated
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.footprint import Footprint
from ptodbg.machine.memory import Place
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, Pipe, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import u8
from ptodbg.numerics.integers import round_up
from ptodbg.program.findings import Fault
from ptodbg.program.traits import Trait

Tmp: TypeAlias = Scratch[Out[Pointer]] | None
"""The shared buffer. A call that is given none takes the free end of UB."""
REUSE = "typename T, bool isReuseSource = false"
"""The most common list of template parameters."""
BASIC = "bool isBasicBlock = false"
ALL_OF_IT = 1 << 32
"""The scratch of library code that divides up whatever it is given."""
_BEYOND_ANY_UB = 1 << 24


def positive(roles: str) -> Rule:
    return each(roles, "is/are positive", lambda number: number > 0)


def in_whole_blocks(length: str, tensor: str) -> Rule:
    return Rule(
        f"{length} elements of {tensor} are a multiple of {BLOCK_BYTES} bytes",
        lambda o: o[length] % per_block(o[tensor].element) == 0,
    )


def call(
    name: str,
    formula: str,
    *rules: Rule,
    hazards: Sequence[Hazard] = (),
    is_exact: bool = True,
    **details: Any,
) -> Callable[[Any], Any]:
    traits = [] if is_exact else [Trait.HOST_ROUNDED]
    hazards = [*hazards, ResetsMask()]
    return instruction(name, formula, pipe=Pipe.V, rules=rules, hazards=hazards, traits=traits, **details)


def with_config(name: str, default: str, types: str = "typename T") -> str:
    """The template parameters of a newer call, whose configuration comes first and holds nothing of use."""
    declare(
        "AscendC", f"struct {name}Config {{ bool isReuseSource; }};\nconstexpr {name}Config {default} = {{}};"
    )
    return f"const {name}Config& config = {default}, {types}"


def scratch(amount: str, others: str, size: Callable[[Any], int]) -> list[Hazard]:
    """`size` gives the bytes from the operands, and `others` are the roles that must lie elsewhere."""

    def place(o: Any) -> Place | None:
        if (wanted := size(o)) <= 0:
            return None
        tmp = getattr(o, "tmp", None) or free_stack(o.core, u8)
        require_aligned(o.core, tmp, BLOCK_BYTES)
        room = (tmp.buffer.size if tmp.end is None else tmp.end) - tmp.offset
        if room < min(wanted, BLOCK_BYTES):
            message = f"{o.core.step.instruction.op.name} needs scratch space, and has {max(room, 0)} bytes"
            o.core.report("capacity", message, "Give it a larger tmp, or leave it some of UB.")
        return tmp.window((min(wanted, room),), element=u8) if room > 0 else None

    return [
        Clobbers(f"{amount} of tmp, or without one of the free end of UB", place),
        Apart("tmp", others, "it keeps its intermediate results there"),
    ]


def scratch_on_a2a3(others: str) -> list[Hazard]:
    """On a5 such a call works in registers."""
    return scratch("on a2a3 all", others, lambda o: ALL_OF_IT if o.core.target is A2A3 else 0)


def scratch_for(others: str, each: str, count: Callable[[Any], int]) -> list[Hazard]:
    """On a5 such a call keeps a float in memory for each of `count` things."""
    return scratch(
        f"on a2a3 all, and on a5 4 bytes for each {each},",
        others,
        lambda o: ALL_OF_IT if o.core.target is A2A3 else 4 * count(o),
    )


def reused(role: str, count: Callable[[Any], int], case: str = "with is_reuse_source") -> Clobbers:
    """A source whose first elements may serve as scratch."""
    return Clobbers(f"{role}, {case}", lambda o: getattr(o, role).window((n,)) if (n := count(o)) else None)


def padded(length: int, tensor: Pointer) -> int:
    return round_up(length, per_block(tensor.element))


def with_padding(cells: Cells, length: int) -> Cells:
    """Rows of `length`, where the library writes whole blocks and promises nothing of their ends."""
    if (spare := length - cells.shape[-1]) <= 0:
        return cells
    return concatenate([cells, Core.poison(cells.element).broadcast_to((*cells.shape[:-1], spare))])


def require_fit(core: Core, tensor: Pointer, *shape: int) -> None:
    """Before anything of that shape is computed."""
    if prod(shape) * tensor.element.size > _BEYOND_ANY_UB:
        message = f"{core.step.instruction.op.name} is given the shape {list(shape)}, which no UB could hold"
        raise Fault("out-of-bounds", message, "Check the sizes, and the tiling that they come from.")


def _place(core: Core, tensor: Pointer, shape: Sequence[int], pitch: int | None, is_write: bool) -> Place:
    require_fit(core, tensor, *shape)
    size, is_padded = tensor.element.size, pitch is not None and len(shape) == 2 and pitch != shape[1]
    place = tensor.window(shape, (pitch * size, size) if pitch and is_padded else None)
    require_room(core, tensor, place.high - place.low if all(shape) else 0, is_write)
    return place


def read(core: Core, tensor: Pointer, *shape: int, pitch: int | None = None, aligned: bool = True) -> Cells:
    """`pitch` is the number of elements from one row of a matrix to the next."""
    require_aligned(core, tensor, BLOCK_BYTES if aligned else tensor.element.size)
    return core.read(_place(core, tensor, shape, pitch, is_write=False))


def taken(core: Core, source: Pointer | Cells, count: int) -> Cells:
    return read(core, source, count) if isinstance(source, Pointer) else source.broadcast_to((count,))


def write(
    core: Core,
    tensor: Pointer,
    cells: Cells,
    *,
    pitch: int | None = None,
    aligned: bool = True,
    in_place: bool = False,
) -> None:
    """Unless it works `in_place`, the manual forbids the result to overlap what the call has read."""
    require_aligned(core, tensor, BLOCK_BYTES if aligned else tensor.element.size)
    place = _place(core, tensor, cells.shape, pitch, is_write=True)
    if not in_place:
        _advise_against_overlap(core, place)
    core.write(place, cells)


def _advise_against_overlap(core: Core, result: Place) -> None:
    """Whether it does harm depends on the path that the library's code takes."""
    step = core.step
    for source in (access.place for access in step.accesses if not access.is_write):
        is_near = source.buffer is result.buffer and source.low < result.high and result.low < source.high
        if is_near and Footprint.of(source).shared(Footprint.of(result)):
            name = step.name(result, True)
            message = (
                f"{name} overlaps a source of {step.instruction.op.name}, which the manual forbids; "
                "ptodbg reads every source before it writes"
            )
            core.report("overlap", message, f"Give {name} memory of its own.", "warning")
            return


def check_basic_block(core: Core, rows: int, length: int) -> None:
    """isBasicBlock promises a shape for which the library may leave out its handling of tails."""
    is_a2a3 = core.target is A2A3
    if length % 64 or (is_a2a3 and (rows % 8 or length >= 2048)):
        promised = "a multiple of 64 elements in a row"
        promised += ", under 2048, and a multiple of 8 rows" if is_a2a3 else ""
        message = (
            f"isBasicBlock promises {promised}, but {core.step.instruction.op.name} has {rows} rows "
            f"of {length}; ptodbg gives the result of its formula"
        )
        core.report("target-dependent", message, "Set isBasicBlock to false.", "warning")


def approximated(core: Core, result: Cells) -> Cells:
    """The value of a call's formula, where the library has its own way to come near it."""
    require_unsaturated(core, result.element)
    core.assume(
        f"{core.step.instruction.op.name} is exact to its formula, which the library only approximates.",
        "Compare its results with a tolerance.",
    )
    return result


declare(
    "AscendC",
    """
template <int count> struct __Words { uint32_t _[count]; };  // An array that reaches a record as a tuple.
""",
)
