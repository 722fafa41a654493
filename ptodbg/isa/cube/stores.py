"""The instructions that take the accumulator out of L0C, to GM, L1 or UB."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ptodbg.isa.cube.registers import required
from ptodbg.isa.cube.rules import ONLY_A5, has_items, route
from ptodbg.isa.define.operands import Out, Scalar
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import each, in_fields
from ptodbg.isa.define.verify import Operands, Rule
from ptodbg.isa.families import convert, reinterpret
from ptodbg.isa.units.ctrl import ATOMIC_TYPES, AtomicMode
from ptodbg.isa.units.cube.writeback import QUANT_MODES, Arithmetic, Order, Quant, Sharing, Walk, write_back
from ptodbg.isa.units.dma import MAX_16_BITS
from ptodbg.isa.units.matmul import LONGEST_SIDE
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import Pipe
from ptodbg.machine.values import Address, Pointer, pointer_of
from ptodbg.numerics.elements import Element, bf16, f16, f32, i8, i16, u8, u16, u32, u64
from ptodbg.numerics.integers import bits
from ptodbg.program.findings import Fault, either
from ptodbg.program.types import ScalarType, Space

Relu: TypeAlias = Literal["no_relu", "normal_relu", "scalar_relu", "vector_relu", "pwl"]
_RELU_MODES: tuple[Relu, ...] = ("no_relu", "normal_relu", "scalar_relu", "vector_relu")
_CLIP_TYPES = {f16: (f16,), u8: (u16, i16), i8: (i8, i16), i16: (i8, i16)}
_PAYLOAD_TYPES = (f16, bf16, f32)


def _is_payload(type: Any, is_table: bool) -> bool:
    is_placed = getattr(type, "space", None) is Space.SCALING if is_table else isinstance(type, ScalarType)
    return is_placed and type.element in _PAYLOAD_TYPES


def _quant(o: Operands) -> Quant | None:
    return QUANT_MODES.get(o.pre_quant_mode)


def _order(o: Operands) -> str | None:
    if o.has("loop0_src_stride") or o.has("split"):
        return "nz2nz" if o.has("split") else "nz2dn"
    return o.mode if o.has("mode") else None


_RULES = [
    Rule("pre_quant has a payload and a mode", lambda o: o.has("pre_quant") == o.has("pre_quant_mode")),
    each("pre_quant_mode", "is a quantisation mode", lambda mode: mode in (*QUANT_MODES, "no_convert")),
    Rule(
        "pre_quant is a pointer into FB for a _vec mode and otherwise a scalar, of f16, bf16 or f32",
        lambda o: not (quant := _quant(o)) or _is_payload(o.pre_quant, quant.payload == "vec"),
    ),
    Rule(
        "src and dst hold the types that pre_quant's mode converts between",
        lambda o: not (q := _quant(o)) or (o.src.element is q.source and o.dst.element in q.destinations),
    ),
    Rule(
        "pre_quant's mode is one whose arithmetic is published: ptodbg models no other",
        lambda o: not (quant := _quant(o)) or quant.is_modelled,
        kind="unsupported",
    ),
    Rule(
        "dst holds the type of src, unless pre_quant converts it",
        lambda o: (o.has("pre_quant_mode") and _quant(o)) or o.src.element.size == o.dst.element.size,
        at_run=True,
    ),
    each("pre_relu_mode", "is not pwl, which a5 lacks", lambda mode: mode != "pwl"),
    Rule(
        "pre_relu has a payload in the modes scalar_relu and vector_relu, and only there",
        lambda o: o.has("pre_relu") == (o.has("pre_relu_mode") and o.pre_relu_mode in _RELU_MODES[2:]),
    ),
    Rule(
        "pre_relu is a pointer into FB for vector_relu and otherwise a scalar, of f16, bf16 or f32",
        lambda o: _is_payload(o.pre_relu, o.pre_relu_mode == "vector_relu"),
    ),
    Rule(
        "clip stands in pre_relu, and is f16 for an f16 dst, 16 bits for ui8, or i8 or i16 for i8 and i16",
        lambda o: o.clip.element in _CLIP_TYPES.get(o.dst.element, ()) and o.has("pre_relu_mode"),
    ),
    Rule("nz2dn has its loop0_src_stride", lambda o: o.mode != "nz2dn" or o.has("loop0_src_stride")),
    Rule("loop0_src_stride is 1 with unit_flag", lambda o: o.unit_flag == "off" or o.loop0_src_stride == 1),
    Rule("dst holds f32 with nz2nz", lambda o: _order(o) != "nz2nz" or o.dst.element is f32),
    Rule("loop3 follows nz2nd or nz2dn", lambda o: not o.has("loop3") or _order(o) in ("nz2nd", "nz2dn")),
    has_items("loop3", "count, src_stride, dst_stride"),
    in_fields("n", LONGEST_SIDE),
    in_fields("m src_stride loop0_src_stride", MAX_16_BITS),
    in_fields("dst_stride", u32.limits[1]),
    in_fields("loop3", MAX_16_BITS, MAX_16_BITS, u32.limits[1]),
]


def _structured(name: str, space: Space, *rules: Rule, after_clip: str = "") -> Callable[[Body], Body]:
    return instruction(
        f"pto.mte_l0c_{name}",
        "dst[i, j] = src[i, j] for i < m, j < n, after pre_quant, pre_relu and clip",
        pipe=Pipe.FIX,
        rules=[*route(Space.L0C, space), *_RULES, *rules],
        a2a3=[ONLY_A5],
        aliases={"nz2dn": "loop0_src_stride", "nz2nz": "split", "sat": "sat_mode"},
        segments=f"src dst m n src_stride dst_stride pre_quant pre_relu clip {after_clip} "
        "split loop0_src_stride loop3 loop3 loop3",
        note="The layout is nz2nd unless another is given. Source strides count rows of 16 accumulators, as "
        "in the compiler and Ascend C and unlike in the manual's pseudocode, and destination strides count "
        "elements. Only the mode converts, so it decides the stored type. Without sat or nosat it follows "
        "CTRL once that is set. A table in FB has a 64-bit word a column for pre_quant, and an f32 for "
        "pre_relu. A scale keeps 10 bits of its mantissa. A scalar one cannot carry the flag for signed "
        "results, so bytes come out unsigned.",
    )


def _store(
    core: Core,
    src: Address,
    dst: Out[Address],
    m: int,
    n: int,
    src_stride: int,
    dst_stride: int,
    sid: int | None = None,
    l2_cache_ctrl: int | None = None,
    *,
    dst_mode: int | Literal["single", "split_m", "split_n"] | None = None,
    sub_blockid: int | None = None,
    unit_flag: Literal["off", "check_only", "check_and_clear"] = "off",
    pre_quant: Scalar | Address | None = None,
    pre_quant_mode: str | None = None,
    pre_relu: Scalar | Address | None = None,
    pre_relu_mode: Relu | None = None,
    clip: Scalar | None = None,
    mode: Order | None = None,
    loop0_src_stride: int | None = None,
    split: int | None = None,
    loop3: tuple[int, ...] | None = None,
    sat_mode: Literal["sat", "preserve_nan", "sat_preserve_nan", "nosat"] | None = None,
    atomic_type: tuple[Any, ...] | None = None,
    atomic_op: Literal["add", "max", "min"] | None = None,
) -> None:
    order = "nz2dn" if loop0_src_stride is not None else "nz2nz" if split is not None else mode or "nz2nd"
    row_stride = 1 if loop0_src_stride is None else loop0_src_stride
    walk = Walk(m, n, src_stride, dst_stride, order, row_stride, bool((split or 0) & 1), loop3 or (1, 0, 0))
    quant = QUANT_MODES.get(pre_quant_mode or "")
    scale = _payload(pre_quant) if quant and quant.payload != "none" else None
    if isinstance(scale, Cells) and dst.element is i8:
        message = (
            "a scalar pre_quant cannot carry the flag for signed results, so these bytes run from 0 to 255"
        )
        core.report(
            "target-dependent", message, "Use the _vec mode with bit 46 of each word set, or a ui8 dst."
        )
    arithmetic = Arithmetic(
        pre_quant_mode if quant else None,
        convert(reinterpret(scale, u32), u64) if isinstance(scale, Cells) else scale,
        pre_relu_mode == "normal_relu",
        _payload(pre_relu),
        clip,
        "preserve_nan" if sat_mode == "sat_preserve_nan" else sat_mode,
    )
    atomic_element = ATOMIC_TYPES.get(_spelled(atomic_type or ()))
    write_back(
        core,
        pointer_of(src),
        pointer_of(dst),
        walk,
        arithmetic,
        unit_flag=unit_flag != "off",
        subblocks=(sub_blockid or 0) if dst_mode is None or dst_mode == "single" else dst_mode,
        atomic=AtomicMode(atomic_op, atomic_element) if atomic_op and atomic_element else None,
    )


def _payload(given: Cells | Address | None) -> Cells | Pointer | None:
    if isinstance(given, Cells):
        return convert(given, f32)
    return None if given is None else pointer_of(given)


def _spelled(items: tuple[Any, ...]) -> str:
    """`f32` reads as a type, and `s32` as a word."""
    return ", ".join(map(str, items))


def _without(roles: str) -> Rule:
    names = roles.split()
    return Rule(f"it has no {either(names)}", lambda o: not any(map(o.has, names)))


def _is_plain_nd(o: Operands) -> bool:
    return _order(o) in (None, "nz2nd") and not any(map(o.has, ("pre_quant_mode", "pre_relu_mode", "loop3")))


_structured(
    "gm",
    Space.GM,
    Rule("it has a sid and an l2_cache_ctrl", lambda o: o.has("l2_cache_ctrl")),
    _without("dst_mode"),
    Rule("atomic has a type and an op", lambda o: o.has("atomic_type") == o.has("atomic_op")),
    each("atomic_type", "is f32, f16, bf16, s32, s16 or s8", lambda said: ATOMIC_TYPES.get(_spelled(said))),
    after_clip="sid l2_cache_ctrl",
)(_store)
_structured("l1", Space.L1, _without("sid dst_mode atomic_type atomic_op"))(_store)
_structured(
    "ub",
    Space.UB,
    _without("sid atomic_type atomic_op"),
    Rule("it has a dst_mode", lambda o: o.has("dst_mode")),
    each("dst_mode sub_blockid", "names/name sub-block 0 or 1", lambda n: isinstance(n, str) or n in (0, 1)),
    Rule(
        "a split store is nz2nd, without pre_quant, pre_relu or loop3",
        lambda o: o.dst_mode not in ("split_m", "split_n") or _is_plain_nd(o),
    ),
    Rule("m is even with split_m", lambda o: o.dst_mode != "split_m" or o.m % 2 == 0),
    Rule("n is a multiple of 32 with split_n", lambda o: o.dst_mode != "split_n" or o.n % 32 == 0),
    after_clip="sub_blockid",
)(_store)


def _decoded_walk(core: Core, xm: int, xt: int) -> Walk:
    sizes = (bits(xm, 16, 16), bits(xm, 4, 12), bits(xt, 0, 16), bits(xm, 32, 32))
    is_nd, is_dn = bits(xt, 43, 1), bits(xt, 62, 1)
    if not (is_nd or is_dn):
        return Walk(*sizes, "nz2nz", splits_channels=bool(bits(xt, 42, 1)))
    loop3 = required(core, "loop3_para")
    repeats = (bits(loop3, 0, 16), bits(loop3, 16, 16), bits(loop3, 32, 32))
    if is_nd:
        return Walk(*sizes, "nz2nd", repeats=repeats)
    return Walk(*sizes, "nz2dn", bits(required(core, "channel_para"), 48, 16), repeats=repeats)


def _decoded_arithmetic(core: Core, xt: int, to: Element) -> Arithmetic:
    def table(lowest: int, unit: int) -> Pointer:
        return Pointer(core.memory(Space.SCALING), u8, bits(required(core, "fpc"), lowest, 8) * unit)

    def register(name: str, element: Element) -> Cells:
        return reinterpret(Cells.of(bits(required(core, name), 0, element.bits), element.unsigned), element)

    code, relu_code = bits(xt, 29, 1) << 5 | bits(xt, 34, 5), bits(xt, 39, 3)
    if code > len(QUANT_MODES) or relu_code >= len(_RELU_MODES):
        raise Fault(
            "unsupported", f"ptodbg does not model quantisation mode {code} with ReLU mode {relu_code}"
        )
    mode, relu = list(QUANT_MODES)[code - 1] if code else None, _RELU_MODES[relu_code]
    payload = QUANT_MODES[mode].payload if mode else "none"
    quant = table(8, 128) if payload == "vec" else register("quant_pre", u64) if payload == "scalar" else None
    slope = (
        table(0, 64)
        if relu == "vector_relu"
        else register("relu_alpha", f32)
        if relu == "scalar_relu"
        else None
    )
    clip = register("fix_clip_relu", f16 if to.is_float else i16) if bits(xt, 30, 2) else None
    return Arithmetic(mode, quant, relu == "normal_relu", slope, clip)


def _copy_matrix(core: Core, src: Pointer, dst: Out[Pointer], xm: int, xt: int) -> None:
    walk, arithmetic = _decoded_walk(core, xm, xt), _decoded_arithmetic(core, xt, dst.element)
    subblocks: int | Sharing = bits(xt, 18, 1)
    if dst.space is Space.UB and (dual := bits(xt, 16, 2)):
        if dual > 2 or walk.repeats[0] != 1:
            raise Fault(
                "unsupported", f"ptodbg does not model dual mode {dual} with {walk.repeats[0]} repeats"
            )
        subblocks = "split_m" if dual == 1 else "split_n"
    write_back(core, src, dst, walk, arithmetic, unit_flag=bits(xt, 32, 2) >= 2, subblocks=subblocks)


for _name in ("gm", "cbuf", "ub"):
    instruction(
        f"pto.copy_matrix_cc_to_{_name}",
        "dst[i, j] = src[i, j] through the fixpipe, with the sizes in xm and the modes in xt",
        pipe=Pipe.FIX,
        a2a3=[ONLY_A5],
        note="xm holds n in bits 4:16, m in 16:32 and dst_stride in 32:64. xt holds src_stride in 0:16, "
        "clip in 30:32, unit_flag in 32:34, quantisation in 34:39 and 29, ReLU in 39:42, channel split in "
        "42, nz2nd in 43 and nz2dn in 62; for UB also the dual mode in 16:18 and the sub-block in 18.",
    )(_copy_matrix)
