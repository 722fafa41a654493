"""`dst = src0 + src1` and the like on LocalTensors. Each is the call of its name, over all of dst."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare

declare(
    "AscendC",
    """
template <typename T, char symbol> struct __Operation {
    __ubuf__ T *src0, *src1;
    template <typename Tensor> void __into(const Tensor& dst) const {
        if constexpr (symbol == '+') __op("Add", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '-') __op("Sub", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '*') __op("Mul", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '/') __op("Div", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '&') __op("And", dst._, src0, src1, dst.GetSize());
        if constexpr (symbol == '|') __op("Or", dst._, src0, src1, dst.GetSize());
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
