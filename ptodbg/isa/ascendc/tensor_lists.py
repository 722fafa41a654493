"""ListTensorDesc and TensorDesc, which decode what the runtime writes for a list of tensors."""

from __future__ import annotations

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.records import instruction
from ptodbg.machine.core import Core
from ptodbg.program.findings import Fault


@instruction(
    "ListTensorDesc", "index must be below count", note="The chip checks this only in a debug build."
)
def _require_listed(core: Core, index: int, count: int) -> None:
    if index >= count:
        raise Fault("out-of-bounds", f"this asks for tensor {index} of a list that has {count}")


declare(
    "AscendC",
    """
void __ListTensorDesc(uint32_t index, uint32_t count);
__gm__ uint64_t* __list_at(__gm__ void* data) { return (__gm__ uint64_t*)data; }
template <typename T> struct TensorDesc {
    uint32_t dim = 0, index = 0;
    uint64_t* shape = nullptr;
    __gm__ T* data = nullptr;
    void SetShapeAddr(uint64_t* shapePtr) { shape = shapePtr; }
    uint64_t GetDim() const { return dim; }
    uint64_t GetIndex() const { return index; }
    uint64_t GetShape(uint32_t offset) const { return shape[offset]; }
    __gm__ T* GetDataPtr() const { return data; }
    GlobalTensor<T> GetDataObj() const {
        uint32_t size = sizeof(T);  // As the vendor's library has it, though the length counts elements.
        for (uint32_t axis = 0; axis < dim; ++axis) size *= shape[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data, size);
        return tensor;
    }
};
struct ListTensorDesc {
    __gm__ uint64_t* shapes = nullptr;
    __gm__ uint64_t* pointers = nullptr;
    uint32_t dim = 0, count = 0;
    ListTensorDesc() {}
    ListTensorDesc(__gm__ void* data, uint32_t length = ~0u, uint32_t shapeSize = ~0u) { Init(data); }
    void Init(__gm__ void* data, uint32_t length = ~0u, uint32_t shapeSize = ~0u) {
        __gm__ uint64_t* words = __list_at(data);
        shapes = words + 1;
        pointers = words + words[0] / 8;
        dim = shapes[0];
        count = shapes[0] >> 32;
        if (!count) count = (*(pointers - (dim ? 1 + dim : 2)) >> 32) + 1;
    }
    uint32_t GetSize() const { return count; }
    template <typename T> __gm__ T* GetDataPtr(uint32_t index) const {
        __ListTensorDesc(index, count);
        return (__gm__ T*)pointers[index];
    }
    template <typename T> void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        desc.data = GetDataPtr<T>(index);
        desc.dim = dim;
        desc.index = index;
        for (uint32_t axis = 0; axis < dim; ++axis) desc.shape[axis] = shapes[index * (1 + dim) + 1 + axis];
    }
};
""",
)
