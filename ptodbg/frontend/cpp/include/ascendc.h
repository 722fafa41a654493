// Ascend C, as far as kernels need it to reach their RegTensor code.

namespace AscendC {
template <typename A, typename B> struct IsSameType { static constexpr bool value = __same<A, B>; };
constexpr uint32_t GetVecLen() { return 256; }

namespace Reg {
struct RegTrait { int REG_NUM = 1; };
constexpr RegTrait RegTraitNumOne = {1};
constexpr RegTrait RegTraitNumTwo = {2};

template <typename T, const RegTrait& regTrait = RegTraitNumOne> struct RegTensor {
    using ActualT = T;
    static constexpr int REG_NUM = regTrait.REG_NUM;
    __register<T, REG_NUM> _;
};
using MaskReg = __mask<0>;
}
namespace MicroAPI = Reg;
}
