"""ChipTensor and its views. In C++ it is a handle, beside the fields that a program may read and change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple, TypeVar

from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle
from ptodbg.isa.define.records import instruction
from ptodbg.isa.units.addresses import address_of
from ptodbg.machine.core import Core
from ptodbg.machine.memory import dense_strides
from ptodbg.machine.values import Pointer, View
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault
from ptodbg.program.types import Space, format_shape

T = TypeVar("T")
MAX_RANK = 5
NO_TASK = (1 << 64) - 1
DATA_TYPES = {
    "FLOAT32": elements.f32, "FLOAT16": elements.f16, "INT32": elements.i32, "INT16": elements.i16,
    "INT8": elements.i8, "UINT8": elements.u8, "BFLOAT16": elements.bf16, "INT64": elements.i64,
    "UINT64": elements.u64, "UINT16": elements.u16, "UINT32": elements.u32, "BOOL": elements.i1,
    "FP8E4M3FN": elements.f8e4m3, "FP8E8M0": elements.f8e8m0, "FP4E2M1": elements.f4e2m1x2,
}  # fmt: skip
ELEMENTS = list(DATA_TYPES.values())
"""By their numbers."""


@dataclass(eq=False, slots=True)
class ChipTensor(View):
    name: str = ""
    """What the program called it when it was last used."""
    owner: int = NO_TASK
    """The id of the task that made it."""
    manual_dep: bool = False
    """The tensor map ignores it."""
    version: int = 0

    @classmethod
    def of(cls, view: View) -> ChipTensor:
        return cls(view.buffer, view.element, view.offset, view.shape, view.strides, name=view.buffer.name)

    @property
    def start(self) -> int:
        return self.offset // self.element.size

    @property
    def extent(self) -> int:
        """In elements, from its first to past its last."""
        spans = ((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        return 1 + sum(spans) if self.count else 0

    @property
    def is_contiguous(self) -> bool:
        return self.strides == dense_strides(self.shape) or not self.count

    def moved(self, by: int, shape: Sequence[int], strides: Sequence[int], manual_dep: bool) -> ChipTensor:
        offset = self.offset + by * self.element.size
        return replace(
            self, offset=offset, shape=tuple(shape), strides=tuple(strides), manual_dep=bool(manual_dep)
        )


class CreateInfo(NamedTuple):
    shape: tuple[int, ...]
    element: Element
    manual_dep: bool
    initial_bits: int | None = None


def given(core: Core, role: str, value: object, kind: type[T]) -> T:
    """A handle that was declared and never assigned holds nothing."""
    if not isinstance(value, kind):
        message = f"{core.step.name_in(role)} is used, but it has not been given a value"
        raise Fault("uninitialized", message, "Initialise it where it is declared.")
    return value


def element_numbered(dtype: int) -> Element:
    if dtype >= len(ELEMENTS):
        raise Fault("constraint", f"{dtype} is no DataType")
    return ELEMENTS[dtype]


def leading(sizes: tuple[int, ...], rank: int) -> tuple[int, ...]:
    if not 1 <= rank <= MAX_RANK:
        raise Fault("constraint", f"a tensor has 1 to {MAX_RANK} dimensions, not {rank}")
    return sizes[:rank]


def fields_of(core: Core, tensor: ChipTensor) -> tuple[int, ...]:
    """In the order of `TensorFields`."""
    padding = (0,) * (MAX_RANK - tensor.rank)
    return (
        *(address_of(core, Pointer(tensor.buffer, tensor.element)), tensor.buffer.size),
        *(tensor.owner, tensor.start, tensor.version, tensor.rank, ELEMENTS.index(tensor.element)),
        *(int(tensor.manual_dep), int(tensor.is_contiguous), 0),
        *(*tensor.shape, *padding, tensor.extent, *tensor.strides, *padding),
    )


@instruction("simpler::ChipTensor", "result = another name for the tensor")
def _same(core: Core, tensor: Handle) -> Any:
    return tensor


@instruction("simpler::fields", "result = the fields of the tensor")
def _fields(core: Core, tensor: Handle) -> tuple[int, ...]:
    return fields_of(core, tensor)


@instruction("simpler::described", "result = the tensor, as its fields now describe it")
def _described(
    core: Core,
    tensor: Handle,
    start_offset: int,
    ndims: int,
    shapes: tuple[int, ...],
    strides: tuple[int, ...],
    dtype: int,
    manual_dep: bool,
    version: int,
    owner: int,
) -> ChipTensor:
    buffer, element = given(core, "tensor", tensor, ChipTensor).buffer, element_numbered(dtype)
    name = core.step.name_in("tensor")
    return ChipTensor(
        *(buffer, element, start_offset * element.size, leading(shapes, ndims), leading(strides, ndims)),
        name=name if name.isidentifier() else buffer.name,
        owner=owner,
        manual_dep=bool(manual_dep),
        version=version,
    )


@instruction("simpler::view", "result = tensor[offsets : offsets + shapes]; an empty one may lie anywhere")
def _view(
    core: Core, tensor: Handle, shapes: tuple[int, ...], offsets: tuple[int, ...], manual_dep: bool
) -> ChipTensor:
    whole: ChipTensor = tensor
    shape, corner = shapes[: whole.rank], offsets[: whole.rank]
    if not all(shape):
        return whole.moved(0, shape, whole.strides, manual_dep)
    if overrun := whole.partition(corner, shape).overrun(shape):
        core.report(
            "out-of-bounds", f"of {whole.name}, this takes {overrun}", "Lower the offset or the size."
        )
    by = sum(offset * stride for offset, stride in zip(corner, whole.strides, strict=True))
    return whole.moved(by, shape, whole.strides, manual_dep)


@instruction("simpler::slice", "result = tensor[start : end : step] along dim")
def _slice(
    core: Core, tensor: Handle, dim: int, start: int, end: int, step: int, manual_dep: bool
) -> ChipTensor:
    whole: ChipTensor = tensor
    if not (dim < whole.rank and step and start < end):
        asked = f"[{start}:{end}:{step}] along dimension {dim}"
        raise Fault("constraint", f"{whole.name}, which is {format_shape(whole.shape)}, has no slice {asked}")
    if end > whole.shape[dim]:
        message = f"this slice ends at {end}, but dimension {dim} of {whole.name} is {whole.shape[dim]}"
        core.report("out-of-bounds", message, "Lower its end.")
    shape, strides = list(whole.shape), list(whole.strides)
    shape[dim], strides[dim] = len(range(start, end, step)), strides[dim] * step
    return whole.moved(start * whole.strides[dim], shape, strides, manual_dep)


@instruction("simpler::permute", "result = the tensor, with its dimensions in this order")
def _permute(core: Core, tensor: Handle, order: tuple[int, ...], manual_dep: bool) -> ChipTensor:
    whole: ChipTensor = tensor
    if sorted(axes := order[: whole.rank]) != list(range(whole.rank)):
        raise Fault("constraint", f"{axes} is no order of the {whole.rank} dimensions of {whole.name}")
    return whole.moved(0, [whole.shape[a] for a in axes], [whole.strides[a] for a in axes], manual_dep)


@instruction("simpler::transpose", "result = the tensor, with dimensions x and y exchanged")
def _transpose(core: Core, tensor: Handle, x: int, y: int, manual_dep: bool) -> ChipTensor:
    if max(x, y) >= tensor.rank:
        raise Fault("constraint", f"{tensor.name} has {tensor.rank} dimensions, so no dimension {max(x, y)}")
    order = tuple({x: y, y: x}.get(axis, axis) for axis in range(tensor.rank))
    return _permute(core, tensor, order, manual_dep)


@instruction("simpler::reshape", "result = the same contiguous elements, in another shape")
def _reshape(core: Core, tensor: Handle, shapes: tuple[int, ...], ndims: int, manual_dep: bool) -> ChipTensor:
    whole: ChipTensor = tensor
    shape = leading(shapes, ndims)
    if not whole.is_contiguous:
        message = f"{whole.name} is reshaped, but its strides {whole.strides} are not those of a whole array"
        raise Fault("constraint", message, "Reshape the tensor first, and then take the view.")
    if prod(shape) != whole.count:
        message = f"{whole.name} is {format_shape(whole.shape)}, and is reshaped to {format_shape(shape)}"
        core.report("constraint", message, "Keep the number of elements.")
    return whole.moved(0, shape, dense_strides(shape), manual_dep)


@instruction(
    "simpler::make_tensor_external",
    "result = a tensor on the memory at addr; with no strides it is contiguous",
    note="The runtime knows a buffer by its address, so addr must be that of a tensor's first byte.",
)
def _external(
    core: Core,
    addr: Pointer,
    shapes: tuple[int, ...],
    strides: tuple[int, ...],
    ndims: int,
    dtype: int,
    manual_dep: bool,
    version: int,
) -> ChipTensor:
    if addr.offset or addr.space is not Space.GM:
        raise Fault("unsupported", "ptodbg makes a tensor only from another's own address", "Take a view.")
    shape = leading(shapes, ndims)
    steps = strides[:ndims] if any(strides) else dense_strides(shape)
    tensor = ChipTensor(addr.buffer, element_numbered(dtype), 0, shape, steps)
    return replace(tensor, manual_dep=bool(manual_dep), version=version)


@instruction("simpler::TensorCreateInfo", "result = what a new tensor is to be like")
def _create_info(
    core: Core, shapes: tuple[int, ...], ndims: int, dtype: int, manual_dep: bool
) -> tuple[CreateInfo]:
    return (CreateInfo(leading(shapes, ndims), element_numbered(dtype), bool(manual_dep)),)


@instruction("simpler::set_initial_value", "each element of the new tensor starts as the low bits of value")
def _set_initial_value(core: Core, info: Handle, value: int) -> tuple[CreateInfo]:
    return (given(core, "info", info, CreateInfo)._replace(initial_bits=value),)


@instruction("simpler::buffer_size_bytes", "result = the size of the new tensor")
def _buffer_size(core: Core, info: Handle) -> int:
    made = given(core, "info", info, CreateInfo)
    return prod(made.shape) * made.element.size


declare(
    "simpler",
    f"""
enum class DataType : uint8_t {{ {", ".join(DATA_TYPES)}, DATA_TYPE_NUM }};
constexpr uint64_t __element_size(DataType dtype) {{
    return dtype < DataType::DATA_TYPE_NUM ? "{"".join(str(e.size) for e in ELEMENTS)}"[int(dtype)] - '0' : 0;
}}
constexpr uint64_t get_element_size(DataType dtype) {{ return __element_size(dtype); }}
constexpr int MAX_TENSOR_DIMS = {MAX_RANK};
"""
    """
enum class AddressSpace : uint8_t { HOST, DEVICE };
template <typename T> uint64_t to_u64(T value) {
    if constexpr (std::is_same_v<T, bool>) return value;
    else if constexpr (sizeof(T) == 1) return __builtin_bit_cast(uint8_t, value);
    else if constexpr (sizeof(T) == 2) return __builtin_bit_cast(uint16_t, value);
    else if constexpr (sizeof(T) == 4) return __builtin_bit_cast(uint32_t, value);
    else return __builtin_bit_cast(uint64_t, value);
}
template <typename T> T from_u64(uint64_t bits) {
    if constexpr (std::is_same_v<T, bool>) return uint8_t(bits);
    else if constexpr (sizeof(T) == 1) return __builtin_bit_cast(T, uint8_t(bits));
    else if constexpr (sizeof(T) == 2) return __builtin_bit_cast(T, uint16_t(bits));
    else if constexpr (sizeof(T) == 4) return __builtin_bit_cast(T, uint32_t(bits));
    else return __builtin_bit_cast(T, bits);
}
struct PTO2TaskId {
    uint64_t raw;
    static constexpr PTO2TaskId invalid() { return {UINT64_MAX}; }
    constexpr bool is_valid() const { return raw != UINT64_MAX; }
    constexpr bool is_invalid() const { return raw == UINT64_MAX; }
    constexpr bool operator==(const PTO2TaskId& other) const { return raw == other.raw; }
    constexpr bool operator!=(const PTO2TaskId& other) const { return raw != other.raw; }
};
struct TensorFields {
    struct { uint64_t addr, size; } buffer;
    PTO2TaskId owner_task_id;
    uint64_t start_offset;
    int32_t version;
    uint32_t ndims;
    DataType dtype;
    bool manual_dep, is_contiguous;
    AddressSpace address_space;
    uint32_t shapes[5];
    uint64_t extent_elem_cache;
    uint32_t strides[5];
    uint64_t numel() const {
        uint64_t count = shapes[0];
        if (ndims > 1) count *= shapes[1];
        if (ndims > 2) count *= shapes[2];
        if (ndims > 3) count *= shapes[3];
        if (ndims > 4) count *= shapes[4];
        return count;
    }
    uint64_t extent_elem() const { return is_contiguous ? numel() : extent_elem_cache; }
    uint64_t nbytes() const { return numel() * __element_size(dtype); }
    uint64_t compute_flat_offset(const uint32_t* indices, uint32_t count) const {
        uint64_t offset = start_offset;
        for (uint32_t axis = 0; axis < count; axis++) offset += uint64_t(indices[axis]) * strides[axis];
        return offset;
    }
    template <typename T> T* data_as() const { return (T*)buffer.addr; }
};
struct __Axes {
    uint32_t _[5] = {};
    __Axes() {}
    __Axes(const uint32_t* given, uint32_t count) {
        if (count > 0) _[0] = given[0];
        if (count > 1) _[1] = given[1];
        if (count > 2) _[2] = given[2];
        if (count > 3) _[3] = given[3];
        if (count > 4) _[4] = given[4];
    }
};
using __Tensor = __handle<struct chip_tensor>;
TensorFields _fields(const __Tensor& tensor);
__Tensor _ChipTensor(const __Tensor& tensor);
__Tensor _described(const __Tensor& tensor, uint64_t startOffset, uint32_t ndims, const __Axes& shapes,
                    const __Axes& strides, uint8_t dtype, bool manualDep, int32_t version, uint64_t owner);
__Tensor _view(const __Tensor& tensor, const __Axes& shapes, const __Axes& offsets, bool manualDep);
__Tensor _slice(const __Tensor& tensor, uint32_t dim, uint32_t start, uint32_t end, uint32_t step,
                bool manualDep);
__Tensor _permute(const __Tensor& tensor, const __Axes& order, bool manualDep);
__Tensor _transpose(const __Tensor& tensor, uint32_t x, uint32_t y, bool manualDep);
__Tensor _reshape(const __Tensor& tensor, const __Axes& shapes, uint32_t ndims, bool manualDep);
struct ChipTensor : TensorFields {
    __Tensor _;
    ChipTensor() = default;
    explicit ChipTensor(const __Tensor& tensor) : TensorFields(_fields(tensor)), _(_ChipTensor(tensor)) {}
    ChipTensor(const ChipTensor& other) : TensorFields(other), _(_ChipTensor(other._)) {}
    ChipTensor& operator=(const ChipTensor& other) {
        TensorFields::operator=(other);
        _ = _ChipTensor(other._);
        return *this;
    }
    __Tensor __now() const {
        return _described(_, start_offset, ndims, (const __Axes&)shapes, (const __Axes&)strides,
                          uint8_t(dtype), manual_dep, version, owner_task_id.raw);
    }
    void copy(const ChipTensor& other) { *this = other; }
    void init_from(const ChipTensor& other) { *this = other; }
    ChipTensor view(const uint32_t* sizes, const uint32_t* offsets, bool manual = false) const {
        return ChipTensor(_view(__now(), {sizes, ndims}, {offsets, ndims}, manual));
    }
    ChipTensor slice(uint32_t dim, uint32_t start, uint32_t end, uint32_t step = 1,
                     bool manual = false) const {
        return ChipTensor(_slice(__now(), dim, start, end, step, manual));
    }
    ChipTensor permute(const uint32_t* order, bool manual = false) const {
        return ChipTensor(_permute(__now(), {order, ndims}, manual));
    }
    ChipTensor transpose(uint32_t x, uint32_t y, bool manual = false) const {
        return ChipTensor(_transpose(__now(), x, y, manual));
    }
    ChipTensor reshape(const uint32_t* sizes, uint32_t rank, bool manual = false) const {
        return ChipTensor(_reshape(__now(), {sizes, rank}, rank, manual));
    }
    bool valid_transpose(uint32_t x, uint32_t y) const { return x < ndims && y < ndims; }
    bool valid_reshape(const uint32_t* sizes, uint32_t rank) const {
        uint64_t count = 1;
        for (uint32_t axis = 0; axis < rank; axis++) count *= sizes[axis];
        return count == numel();
    }
};
__Tensor _make_tensor_external(uint8_t* addr, const __Axes& shapes, const __Axes& strides, uint32_t ndims,
                               uint8_t dtype, bool manualDep, int32_t version);
ChipTensor make_tensor_external(void* addr, const uint32_t* shapes, uint32_t ndims,
                                DataType dtype = DataType::FLOAT32, bool manual = false,
                                int32_t version = 0, AddressSpace = AddressSpace::HOST) {
    return ChipTensor(_make_tensor_external((uint8_t*)addr, {shapes, ndims}, {}, ndims, uint8_t(dtype),
                                            manual, version));
}
ChipTensor make_tensor_strided(void* addr, const uint32_t* shapes, const uint32_t* strides, uint32_t ndims,
                               DataType dtype = DataType::FLOAT32, bool manual = false, int32_t version = 0,
                               AddressSpace = AddressSpace::HOST) {
    return ChipTensor(_make_tensor_external((uint8_t*)addr, {shapes, ndims}, {strides, ndims}, ndims,
                                            uint8_t(dtype), manual, version));
}
using __CreateInfo = __handle<struct tensor_create_info>;
__CreateInfo _TensorCreateInfo(const __Axes& shapes, uint32_t ndims, uint8_t dtype, bool manualDep);
__CreateInfo _set_initial_value(const __CreateInfo& info, uint64_t value);
uint64_t _buffer_size_bytes(const __CreateInfo& info);
template <typename T> uint64_t __bits_of(T value) { return to_u64(value); }
struct TensorCreateInfo {
    __CreateInfo _;
    TensorCreateInfo() = default;
    TensorCreateInfo(const uint32_t* shapes, uint32_t ndims, DataType dtype = DataType::FLOAT32,
                     bool manual = false)
        : _(_TensorCreateInfo({shapes, ndims}, ndims, uint8_t(dtype), manual)) {}
    template <typename T> void set_initial_value(T value) { _ = _set_initial_value(_, __bits_of(value)); }
    uint64_t buffer_size_bytes() const { return _buffer_size_bytes(_); }
    void copy(const TensorCreateInfo& other) { _ = other._; }
};
""",
)
