"""`dst = src0 + src1` and the like on LocalTensors. Each is the call of its name, over all of dst."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

declare(
    "AscendC",
    """
template <typename T, char symbol> struct __Operation {
    __ubuf__ T *src0, *src1;
    template <typename Tensor> void __into(const Tensor& dst) const {
        // a2a3's logic is on 16 bits, so each element of 32 counts as two.
        using Bits = __ubuf__ std::conditional_t<sizeof(T) == 4, uint16_t, T>;
        uint32_t halves = dst.GetSize() * (sizeof(T) / sizeof(Bits));
        if constexpr (symbol == '+') __op("Add", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '-') __op("Sub", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '*') __op("Mul", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '/') __op("Div", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '&') __op("And", (Bits*)dst._, (Bits*)src0, (Bits*)src1, halves);
        if constexpr (symbol == '|') __op("Or", (Bits*)dst._, (Bits*)src0, (Bits*)src1, halves);
    }
};
template <typename T, CMPMODE mode> struct __Comparison {
    __ubuf__ T *src0, *src1;
    uint32_t count;
    template <typename Tensor> void __into(const Tensor& dst) const {
        __op("Compare", "dst=", dst._, "src0=", src0, "src1=", src1, "cmp_mode=", mode, "count=", count);
    }
};
""",
)
