"""The intrinsics that copy in bursts, and that set what those copies rely on."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Out
from ptodbg.isa.define.records import instruction
from ptodbg.isa.define.rules import in_fields
from ptodbg.isa.define.verify import Rule
from ptodbg.isa.units.dma import MAX_21_BITS, MAX_BURSTS_A2A3, Loop, Padding, copy_in, copy_out
from ptodbg.machine.core import Core
from ptodbg.machine.targets import BLOCK_BYTES, Pipe
from ptodbg.machine.values import Pointer
from ptodbg.numerics.integers import round_up
from ptodbg.program.types import Space

_COUNT_FITS = in_fields("n_burst", MAX_BURSTS_A2A3)
_BURSTS = "uint8_t sid, uint16_t nBurst, uint16_t lenBurst, uint16_t srcGap, uint16_t dstGap"
_PASSED = "nBurst, lenBurst, srcGap, dstGap"


def _in_blocks(name: str, pipe: Pipe) -> None:
    @instruction(
        name,
        "dst = src, in n_burst bursts of len_burst 32-byte blocks, with gaps of so many blocks after each",
        pipe=pipe,
        a2a3=[_COUNT_FITS],
    )
    def body(
        core: Core, dst: Out[Pointer], src: Pointer, n_burst: int, len_burst: int, src_gap: int, dst_gap: int
    ) -> None:
        length = len_burst * BLOCK_BYTES
        bursts = [Loop(n_burst, length + src_gap * BLOCK_BYTES, length + dst_gap * BLOCK_BYTES)]
        if src.space is Space.GM:
            copy_in(core, src, dst, length, bursts, Padding())
        else:
            copy_out(core, src, dst, length, bursts)


def _in_bytes(name: str, pipe: Pipe) -> None:
    @instruction(
        name,
        "dst = src, in n_burst bursts of len_burst bytes, each from the start of a 32-byte block in UB",
        pipe=pipe,
        rules=[_COUNT_FITS, in_fields("len_burst", MAX_21_BITS)],
        a5=[Rule("the chip is a2a3", lambda o: False, at_run=True, fix=f"a5 has {name}_v2.")],
        note="It is the _b8, _b16 and _b32 forms. A gap counts bytes in GM and blocks in UB. The padding "
        "counts elements of that width, and is what set_mov_pad_val gave.",
    )
    def body(
        core: Core,
        dst: Out[Pointer],
        src: Pointer,
        n_burst: int,
        len_burst: int,
        left: int,
        right: int,
        src_gap: int,
        dst_gap: int,
    ) -> None:
        if src.space is Space.GM:
            pitch = round_up(len_burst + (left + right) * dst.element.size, BLOCK_BYTES)
            bursts = Loop(n_burst, len_burst + src_gap, pitch + dst_gap * BLOCK_BYTES)
            copy_in(core, src, dst, len_burst, [bursts], Padding(core.control.get("pad_value"), left, right))
        else:
            pitch = round_up(len_burst, BLOCK_BYTES) + src_gap * BLOCK_BYTES
            copy_out(core, src, dst, len_burst, [Loop(n_burst, pitch, len_burst + dst_gap)])


def _declare(source: str, to: str, body: str, parameters: str = _BURSTS, suffix: str = "") -> None:
    declare(
        "",
        f"""
template <typename T, typename U>
void copy_{source}_to_{to}{suffix}(__{to}__ T* dst, __{source}__ U* src, {parameters}) {{
    {body};
}}""",
    )


for _source, _to in (("gm", "ubuf"), ("gm", "cbuf"), ("ubuf", "gm"), ("cbuf", "gm")):
    _name, _pipe = f"copy_{_source}_to_{_to}", Pipe.MTE2 if _source == "gm" else Pipe.MTE3
    _in_blocks(_name, _pipe)
    _call = f'__op("{_name}", dst, src, {_PASSED})'
    if _to == "cbuf":
        _check = 'if (pad) __unmodelled("copy_gm_to_cbuf that pads channels")'
        _declare(_source, _to, f"{_check}; {_call}", f"{_BURSTS}, pad_t pad")
    else:
        _declare(_source, _to, _call)
    if "ubuf" not in (_source, _to):
        continue
    _in_bytes(f"{_name}_align", _pipe)
    for _bits in (8, 16, 32):
        _declare(
            _source,
            _to,
            f"using E = __of_width<T, uint{_bits}_t>; "
            f'__op("{_name}_align", (__{_to}__ E*)dst, (__{_source}__ E*)src, '
            "nBurst, lenBurst, left, right, srcGap, dstGap)",
            "uint8_t sid, uint16_t nBurst, uint32_t lenBurst, uint8_t left, uint8_t right, "
            "uint32_t srcGap, uint32_t dstGap",
            f"_align_b{_bits}",
        )
for _source, _to in (("ubuf", "ubuf"), ("ubuf", "cbuf"), ("cbuf", "ubuf")):
    _declare(_source, _to, f'__op("pto.copy_{_source}_to_{_to}", src, dst, sid, {_PASSED})')
for _direction, _strides in (
    ("outtoub", "config & __40_BITS, config >> 40"),
    ("ubtoout", "config >> 40, config & __40_BITS"),
):
    declare(
        "",
        f"""
void set_loop_size_{_direction}(uint64_t config) {{
    __op("pto.set_loop_size_{_direction}", config >> 21, config & {MAX_21_BITS});
}}
void set_loop1_stride_{_direction}(uint64_t config) {{
    __op("pto.set_loop1_stride_{_direction}", {_strides});
}}
void set_loop2_stride_{_direction}(uint64_t config) {{
    __op("pto.set_loop2_stride_{_direction}", {_strides});
}}
""",
    )

declare(
    "",
    """
enum pad_t { PAD_NONE };
constexpr uint64_t __40_BITS = (1UL << 40) - 1;
template <typename T, typename Bits>
using __of_width = std::conditional_t<
    sizeof(std::conditional_t<std::is_void_v<T>, char[3], T>) == sizeof(Bits), T, Bits>;
void set_mov_pad_val(uint64_t bits) { __op("pto.set_mov_pad_val", uint32_t(bits)); }
template <typename T>
void copy_gm_to_ubuf_align_v2(__ubuf__ T* dst, __gm__ T* src, uint8_t sid, uint32_t nBurst, uint32_t lenBurst,
    uint8_t left, uint8_t right, bool usesPadValue, uint8_t cache, uint64_t srcStride, uint32_t dstStride) {
    __op("pto.copy_gm_to_ubuf", src, dst, sid, nBurst, lenBurst, left, right, usesPadValue, cache, srcStride,
        dstStride);
}
template <typename T>
void copy_ubuf_to_gm_align_v2(__gm__ T* dst, __ubuf__ T* src, uint8_t sid, uint32_t nBurst, uint32_t lenBurst,
    uint8_t cache, uint64_t dstStride, uint32_t srcStride) {
    __op("pto.copy_ubuf_to_gm", src, dst, sid, nBurst, lenBurst, cache, dstStride, srcStride);
}
template <typename T, typename V> void create_cbuf_matrix(__cbuf__ T* dst, int64_t config, V value) {
    static_assert(sizeof(V) == 2 || sizeof(V) == 4, "create_cbuf_matrix fills with 16 or 32 bits");
    using Word = std::conditional_t<sizeof(V) == 2, uint16_t, uint32_t>;
    __op("pto.create_cbuf_matrix", (__cbuf__ Word*)dst, __bits_of(value), config & 0x7fff,
        config >> 16 & 0x7fff, config >> 32 & 0x7fff, "fill_word_bits=", 8 * sizeof(V));
}
""",
)
