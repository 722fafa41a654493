"""a2a3's vector intrinsics, from UB to UB in repeats. Most are the pto.ub op of their name."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ptodbg.isa.ascendc.memory_vector.casts import CASTS
from ptodbg.isa.cpp.handles import spelling_of
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import Body, instruction
from ptodbg.isa.define.rules import element_in
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.families import select
from ptodbg.isa.units.addresses import require_aligned
from ptodbg.isa.units.convert import LETTERS, ROUNDINGS, converted_on, rounded_to_whole
from ptodbg.isa.units.reduce import MAX, MIN, SUM, Reduction, fold
from ptodbg.isa.vector.repeats import COMPUTES_IN_UB, Walk, active_in_repeats, run_repeats
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, REGISTER_BYTES, Pipe, lanes_of, per_block
from ptodbg.machine.values import Pointer
from ptodbg.numerics.conversion import Rounding
from ptodbg.numerics.elements import FLOATS, Element, f16, i1, i32

_BLOCKS = REGISTER_BYTES // BLOCK_BYTES
_STRIDES = "uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat"
_WALK = "repeat, dstBlock, srcBlock, dstRepeat, srcRepeat"


def _in_ub(name: str, formula: str, *rules: Rule, note: str = "") -> Callable[[Body], Body]:
    return instruction(name, formula, pipe=Pipe.V, rules=rules, a5=[COMPUTES_IN_UB], note=note)


@_in_ub(
    "vconv",
    "dst[i] = src[i], rounded and saturated, in the lanes of each repeat that the mask enables",
    note="It is every vconv_X2Y. A repeat is 256 bytes of the wider type, and strides count 32-byte blocks.",
)
def _vconv(
    core: Core,
    dst: Out[Pointer],
    src: Pointer,
    repeat: int,
    dst_block: int,
    src_block: int,
    dst_repeat: int,
    src_repeat: int,
    rounding: str,
) -> None:
    def convert(cells: Cells) -> Cells:
        if dst.element is src.element:
            return rounded_to_whole(cells, ROUNDINGS[rounding])
        return converted_on(core, cells, dst.element, ROUNDINGS[rounding], saturate=True)

    run_repeats(core, convert, repeat, Walk(dst, dst_block, dst_repeat), Walk(src, src_block, src_repeat))


@_in_ub("vbrcb", "block b of each repeat = 32 bytes of the next element of src, whatever the mask")
def _vbrcb(core: Core, dst: Out[Pointer], src: Pointer, dst_block: int, dst_repeat: int, repeat: int) -> None:
    require_aligned(core, dst)
    require_aligned(core, src)
    cells = core.read(src.window((repeat, _BLOCKS)))
    spread = cells.moved(lambda rows: rows.repeat(per_block(dst.element), axis=1))
    core.write(Walk(dst, dst_block, dst_repeat).place(np.ones(spread.shape, np.bool_)), spread)


def _reducing(name: str, word: str, reduction: Reduction, results: int) -> None:
    """Each repeat gives so many `results`."""
    unit = "repeat" if results == 1 else "block"

    @_in_ub(
        name,
        f"dst[k] = the {word} of the lanes that the mask enables in {unit} k",
        element_in("dst", FLOATS),
        note=f"dst_repeat counts the results of one repeat. A {unit} with no lane enabled gives none.",
    )
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        repeat: int,
        dst_repeat: int,
        src_block: int,
        src_repeat: int,
    ) -> None:
        element, size = src.element, src.element.size
        require_aligned(core, src)
        require_aligned(core, dst, results * size)
        active = active_in_repeats(core, repeat, lanes_of(element))
        cells = core.read(Walk(src, src_block, src_repeat).place(active))
        lanes = select(Cells.of(active, i1), cells, Cells.of(reduction.identity(element), element))
        shape = len(active), results, active.shape[1] // results
        place = dst.window(shape[:2], (dst_repeat * results * size, size))
        core.write(
            place.where(np.asarray(active.reshape(shape).any(-1))),
            fold(reduction, lanes.reshape(*shape))[..., 0],
        )

    parameters = "uint8_t repeat, uint16_t dstRepeat, uint16_t srcBlock, uint16_t srcRepeat"
    declare("", f"template <typename T> void _{name}(__ubuf__ T* dst, __ubuf__ T* src,\n    {parameters});")
    mode, check = "", ""
    if results == 1:
        mode, check = ", bool accumulates", f'if (accumulates) __unmodelled("{name} into its register");'
    declare(
        "",
        f"""
template <typename T> void {name}(__ubuf__ T* dst, __ubuf__ T* src, {parameters}{mode}) {{
    {check} _{name}(dst, src, repeat, dstRepeat, srcBlock, srcRepeat);
}}""",
    )


_reducing("vcadd", "sum", SUM, 1)
_reducing("vcgadd", "sum", SUM, _BLOCKS)
_reducing("vcgmax", "largest", MAX, _BLOCKS)
_reducing("vcgmin", "smallest", MIN, _BLOCKS)


def _short(element: Element) -> str:
    """As the names of intrinsics have it."""
    return element.name if element.is_float else f"{element.dtype.kind.replace('i', 's')}{element.bits}"


def _declare_conversion(source: Element, to: Element, mode: str) -> None:
    letter = LETTERS[ROUNDINGS.get(mode, Rounding.NEAREST_EVEN)]
    name = f"vconv_{_short(source)}2{_short(to)}{'' if mode == 'NONE' else letter.lower()}"
    declare(
        "",
        f"""
void {name}(__ubuf__ {spelling_of(to)}* dst, __ubuf__ {spelling_of(source)}* src,
    uint8_t repeat, {_STRIDES}) {{
    __op("vconv", dst, src, {_WALK}, "{letter}");
}}""",
    )


for (_source, _to), _modes in CASTS.items():
    for _mode in _modes if (_source, _to) != (i32, f16) else ():  # That one is vconv_deq, which scales.
        _declare_conversion(_source, _to, _mode)
for _name in ("vadd", "vsub", "vmul", "vdiv", "vmax", "vmin", "vand", "vor", "vaddrelu"):
    declare(
        "",
        f"""
template <typename T>
void {_name}(__ubuf__ T* dst, __ubuf__ T* a, __ubuf__ T* b, uint8_t repeat,
    uint8_t dstBlock, uint8_t aBlock, uint8_t bBlock, uint8_t dstRepeat, uint8_t aRepeat, uint8_t bRepeat) {{
    __op("pto.ub.{_name}", dst, a, b, repeat, dstBlock, aBlock, bBlock, dstRepeat, aRepeat, bRepeat);
}}""",
    )
for _name in ("vabs", "vexp", "vln", "vsqrt", "vrsqrt", "vrelu", "vnot"):
    declare(
        "",
        f"""
template <typename T> void {_name}(__ubuf__ T* dst, __ubuf__ T* src, uint8_t repeat, {_STRIDES}) {{
    __op("pto.ub.{_name}", dst, src, {_WALK});
}}""",
    )
for _name in ("vadds", "vmuls", "vmaxs", "vmins", "vshl"):
    declare(
        "",
        f"""
template <typename T>
void {_name}(__ubuf__ T* dst, __ubuf__ T* src, __as<T> scalar, uint8_t repeat, {_STRIDES}) {{
    __op("pto.ub.{_name}", dst, src, __bits_of(scalar), {_WALK});
}}""",
    )
declare(
    "",
    f"""
template <typename T> int64_t __bits_of(T number) {{
    return __builtin_bit_cast(std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>, number);
}}
template <typename T> void vector_dup(__ubuf__ T* dst, __as<T> scalar, uint8_t repeat, {_STRIDES}) {{
    __op("pto.ub.vdup", dst, __bits_of(scalar), {_WALK});
}}
template <typename T>
void vbrcb(__ubuf__ T* dst, __ubuf__ T* src, uint16_t dstBlock, uint16_t dstRepeat, uint8_t repeat);
""",
)
