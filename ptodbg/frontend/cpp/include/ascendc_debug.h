// What a kernel says to its author.

void printf(const char* format, ...);
template <typename R> void _DumpRegister(R src, uint32_t desc, uint32_t count);
template <typename T> void _Dump(T* src, uint32_t desc, uint32_t count);

template <typename T> void asc_dump(T* input, uint32_t desc, uint32_t count) {
    if constexpr (!__in_vector_scope()) AscendC::PipeBarrier<PIPE_ALL>();
    _Dump(input, desc, count);
    if constexpr (!__in_vector_scope()) AscendC::PipeBarrier<PIPE_ALL>();
}
template <typename T> void asc_dump_ubuf(__ubuf__ T* input, uint32_t desc, uint32_t count) { asc_dump(input, desc, count); }
template <typename T> void asc_dump_gm(__gm__ T* input, uint32_t desc, uint32_t count) { asc_dump(input, desc, count); }
template <typename T, const AscendC::Reg::RegTrait& trait>
void asc_dump(const AscendC::Reg::RegTensor<T, trait>& input, uint32_t desc, uint32_t count) { _DumpRegister(input._, desc, count); }
template <typename T, const AscendC::Reg::RegTrait& trait>
void asc_dump_reg(const AscendC::Reg::RegTensor<T, trait>& input, uint32_t desc, uint32_t count) { _DumpRegister(input._, desc, count); }

void _Assert(bool condition);
void assert(bool condition, ...) { _Assert(condition); }
void ascendc_assert(bool condition, ...) { _Assert(condition); }

namespace AscendC {
using ::printf;
void PRINTF(const char* format, ...);
void Trap();
template <typename Tensor> void DumpTensor(const Tensor& tensor, uint32_t desc, uint32_t dumpSize) {
    asc_dump(tensor._, desc, dumpSize);
}
}
