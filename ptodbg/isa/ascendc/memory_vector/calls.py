"""The forms of a memory-vector call.

A body `(sweep, operands…)` is written once. `counted` records it for the first `count` elements, and
`repeated` for masked repeats with strides. Each adds its own operands, and makes the Sweep from them.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ptodbg.isa.ascendc.memory_vector.masking import active_lanes, narrowed, own_mask
from ptodbg.isa.ascendc.memory_vector.sweeps import Operand, Repeats, Sweep
from ptodbg.isa.ascendc.overloads import declare_call
from ptodbg.isa.ascendc.tensors import NUMBERS, first
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import each, element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.vector_mask import is_counting
from ptodbg.machine.core import Core
from ptodbg.machine.targets import A2A3, BLOCK_BYTES, REGISTER_BYTES, Pipe, Target, lanes_of
from ptodbg.machine.values import Pointer
from ptodbg.numerics.elements import Array
from ptodbg.program.findings import Fault

BLOCKS = REGISTER_BYTES // BLOCK_BYTES
"""In a repeat."""
MODELLED = element_in("dst", NUMBERS, kind="unsupported")
RESERVED_FIELDS = [
    f"repeat_params_{field}"
    for field in ("block_number", "repeat_stride_mode", "stride_size_mode", "half_block")
]
"""Of the structs of strides. Neither target's library reads them."""
REPEATS = "int64_t repeatTime, const {}RepeatParams& repeatParams"
"""repeatTime is declared wider than it is, so that ptodbg can tell when it is cut."""
UNUSED = "typename = BinaryDefaultType"
SETS_MASK = "bool isSetMask = true"
CONFIG = "const BinaryConfig& config = DEFAULT_BINARY_CONFIG"
_COUNT = each("count", "is not negative", lambda count: count >= 0)
_REQUIRED = inspect.Parameter.empty
_STRIDES = {
    f"repeatParams_{role}{word}Stride": f"{role}_{word.lower()}_stride"
    for role in ("dst", "src", "src0", "src1")
    for word in ("Blk", "Rep")
}


def call(name: str, formula: str, *rules: Rule, **details: Any) -> Callable[[Any], Any]:
    """The record of a call on the first `count` elements of its tensors."""
    return instruction(name, f"{formula}, for i < count", pipe=Pipe.V, rules=[_COUNT, *rules], **details)


def in_16_or_32_bits(role: str) -> Rule:
    fix = "Use the form of the call that takes a count."
    return each(
        role, "holds elements of 16 or 32 bits", lambda tensor: tensor.element.size in (2, 4), fix=fix
    )


def _extended(
    run: Callable[..., Any], body: Callable[..., Any], added: Mapping[str, tuple[type, Any]]
) -> Any:
    """Gives `run` the body's operands, and those `added`, each with its type and default."""
    own = inspect.signature(body).parameters
    parameters = list(own.values())
    for name, (_, default) in added.items():
        if name not in own:
            is_required = default is _REQUIRED
            kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if is_required else inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, kind, default=default))
    vars(run).update(
        __wrapped__=body, __signature__=inspect.Signature(sorted(parameters, key=lambda p: p.kind))
    )
    run.__annotations__ = {**body.__annotations__, **{name: hint for name, (hint, _) in added.items()}}
    return run


def _lanes(operands: Mapping[str, Any], roles: Sequence[str]) -> int:
    """A repeat is 256 bytes of the widest type."""
    return min(lanes_of(operands[role].element) for role in roles if isinstance(operands[role], Pointer))


@lru_cache(maxsize=64)
def _all_of(count: int) -> Array:
    return np.broadcast_to(np.True_, (max(count, 0),))


def counted(
    name: str, formula: str, *rules: Rule, outer_mask: str = "", **details: Any
) -> Callable[[Body], Body]:
    """With `outer_mask`, the roles that a2a3 walks under the program's own mask if is_set_mask is false."""
    roles = outer_mask.split()

    def record(body: Body) -> Body:
        def run(core: Core, count: int, is_set_mask: bool = True, **operands: Any) -> Any:
            if is_set_mask or core.target is not A2A3:
                return body(Sweep(core, _all_of(count)), **operands)
            active = active_lanes(core, None, 1, _lanes(operands, roles))
            return body(Repeats(core, active, dict.fromkeys(roles, (1, BLOCKS))), **operands)

        added: dict[str, tuple[type, Any]] = {"count": (int, _REQUIRED)}
        added |= {"is_set_mask": (bool, True)} if roles else {}
        call(name, formula, *rules, **details)(_extended(run, body, added))
        return body

    return record


def repeated(
    name: str,
    formula: str,
    roles: str,
    *rules: Rule,
    accumulator: str | None = None,
    unmasked_on: Target | None = None,
    has_any_repeats: bool = False,
    **details: Any,
) -> Callable[[Body], Body]:
    """`roles` have strides. In `src0=src`, the strides of the first go by the name of the second."""
    strided = {role.partition("=")[0]: role.rpartition("=")[2] for role in roles.split()}
    added: dict[str, tuple[type, Any]] = {
        "repeat_time": (int, _REQUIRED),
        "mask": (int, 0),
        "mask_high": (int, 0),
    }
    added |= {"mask_is_bits": (bool, False), "is_set_mask": (bool, True)}
    for prefix in strided.values():
        added |= {f"{prefix}_blk_stride": (int, 1), f"{prefix}_rep_stride": (int, BLOCKS)}

    def record(body: Body) -> Body:
        def run(core: Core, **operands: Any) -> Any:
            form = {name: operands.pop(name) for name in added}
            lanes, repeats = _lanes(operands, [*strided]), form["repeat_time"]
            if core.target is unmasked_on:
                active = _unmasked(core, repeats, lanes)
            else:
                low, high, is_bits = form["mask"], form["mask_high"], form["mask_is_bits"]
                mask = own_mask(core, low, high, is_bits, lanes) if form["is_set_mask"] else None
                active = active_lanes(core, mask, repeats, lanes, is_narrow=not has_any_repeats)
            strides = {
                role: (form[f"{prefix}_blk_stride"], form[f"{prefix}_rep_stride"])
                for role, prefix in strided.items()
            }
            return body(Repeats(core, active, strides, accumulator), **operands)

        options: dict[str, Any] = details | {
            "aliases": {**_STRIDES, "mask_low": "mask", **details.get("aliases", {})},
            "ignores": [*RESERVED_FIELDS, *details.get("ignores", ())],
        }
        text = f"{formula}, in the lanes of each repeat that the mask enables"
        instruction(name, text, pipe=Pipe.V, rules=rules, **options)(_extended(run, body, added))
        return body

    return record


def _unmasked(core: Core, repeats: int, lanes: int) -> Array:
    if is_counting(core):
        raise Fault("unsupported", f"ptodbg does not model {core.step.instruction.op.name} in counter mode")
    return np.ones((narrowed(core, repeats), lanes), np.bool_)


def in_each_form(name: str, formula: str, roles: str, *rules: Rule, **details: Any) -> Callable[[Body], Body]:
    """For a call whose repeats take only elements of 16 or 32 bits. `details` are those of either form."""
    walked = [role.partition("=")[0] for role in roles.split()]
    has_outer_mask = details.pop("has_outer_mask", False)
    own = {key: details.pop(key) for key in ("accumulator", "unmasked_on") if key in details}

    def record(body: Body) -> Body:
        counted(name, formula, *rules, outer_mask=" ".join(walked) if has_outer_mask else "", **details)(body)
        return repeated(name, formula, roles, *rules, in_16_or_32_bits(walked[0]), **own, **details)(body)

    return record


def declare_forms(
    name: str, operands: str, strides: str, types: str = "T", settings: str = "", former_name: str = ""
) -> None:
    """Both forms. `strides` is Unary or Binary, and `settings` end the template's parameters."""
    template = ", ".join(f"typename {each}" for each in types.split())
    sizes = ", ".join(f"sizeof({each})" for each in types.split())
    declare_call(name, template + settings, f"{operands}, int32_t count")
    repeats = f"__Mask<{sizes}> mask, {REPEATS.format(strides)}"
    declare_call(
        name, f"{template}, {SETS_MASK}{settings}", f"{operands}, {repeats}", former_name=former_name
    )


def declare_flexible(
    name: str, operands: str, templates: Sequence[str], strides: str = "Unary", plain: str = "src0 src1"
) -> None:
    """`{}` in `operands` is two sources, of which either may be a scalar or a tensor's first element.

    `templates` are for the form with a count and, if there is one, that in repeats. The names `plain` are for
    a tensor followed by a scalar.
    """
    forms = "int32_t count", f"__Mask<sizeof(T)> mask, {REPEATS.format(strides)}"
    usual = "{}, __as<T> {}".format(*plain.split())
    for sources in (usual, "__as<T> src0, src1", "src0, src1"):
        for template, form in zip(templates, forms, strict=False):
            declare_call(name, template, f"{operands.format(sources)}, {form}")


def with_scalar(core: Core, src0: Operand, src1: Operand, index: int) -> dict[str, Operand]:
    """By role. Of two tensors, the one that `index` numbers gives just its first element."""
    sources = {"src0": src0, "src1": src1}
    if isinstance(src0, Pointer) and isinstance(src1, Pointer):
        role, tensor = ("src1", src1) if index else ("src0", src0)
        sources[role] = core.read(first(core, tensor, 1, is_write=False, alignment=tensor.element.size))
    return sources


declare(
    "AscendC",
    """
struct UnaryRepeatParams {
    uint32_t blockNumber = 8;
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep, bool isHalf = false)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep),
          halfBlock(isHalf) {}
};
struct BinaryRepeatParams {
    uint32_t blockNumber = 8;
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep,
        uint8_t src1Rep)
        : dstBlkStride(dstBlk), src0BlkStride(src0Blk), src1BlkStride(src1Blk), dstRepStride(dstRep),
          src0RepStride(src0Rep), src1RepStride(src1Rep) {}
};
struct BinaryConfig { int8_t scalarTensorIndex = 1; };
constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {1};
struct BinaryDefaultType {};
""",
)
