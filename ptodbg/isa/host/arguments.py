"""What the orchestration is given, and what it gathers for a task."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ptodbg.isa.cpp.variables import wrapped
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Handle, as_cells
from ptodbg.isa.define.records import instruction
from ptodbg.isa.families import reinterpret
from ptodbg.isa.host.tensors import ChipTensor, CreateInfo, given
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.tasks import Direction, Operand
from ptodbg.machine.values import View
from ptodbg.numerics.elements import u64
from ptodbg.program.findings import Fault
from ptodbg.program.ops import Variable

MAX_TENSORS, MAX_SCALARS = 32, 16
_TIMING_SLOTS = 16
_AS_IT_IS_NOW = "ptodbg takes it as it is now. The runtime keeps its address, and reads it at the submission."


@dataclass(frozen=True)
class EntryArguments:
    """The variables of the host's frame that hold them."""

    tensors: list[Variable]
    scalars: list[Variable]


class NewTensor(NamedTuple):
    name: str
    info: CreateInfo


class Predicate(NamedTuple):
    tensor: ChipTensor
    indices: tuple[int, ...]
    comparison: int
    target: int


@dataclass(frozen=True)
class TaskArguments:
    tensors: tuple[Operand | NewTensor, ...] = ()
    scalars: tuple[int, ...] = ()
    dependencies: tuple[int, ...] = ()
    predicate: Predicate | None = None


def _entry_variable(variables: list[Variable], index: int, noun: Literal["tensor", "scalar"]) -> Variable:
    if not 0 <= index < len(variables):
        raise Fault("out-of-bounds", f"this asks for {noun} {index}, but the program has {len(variables)}")
    return variables[index]


@instruction("simpler::tensor", "result = that tensor among the program's arguments")
def _entry_tensor(core: Core, args: Handle, index: int) -> ChipTensor:
    return ChipTensor.of(core.frame.values[_entry_variable(args.tensors, index, "tensor").slot])


@instruction("simpler::scalar", "result = the bits of that scalar among the program's arguments")
def _entry_scalar(core: Core, args: Handle, index: int) -> Cells:
    value = as_cells(core, _entry_variable(args.scalars, index, "scalar"))
    return wrapped(reinterpret(value, value.element.unsigned), u64)


@instruction("simpler::argument_count", "result = how many scalars the program has, or how many tensors")
def _entry_count(core: Core, args: Handle, of_scalars: bool) -> int:
    return len(args.scalars if of_scalars else args.tensors)


@instruction("simpler::CoreTaskArgs", "result = a task's arguments, with none yet")
def _new_arguments(core: Core) -> TaskArguments:
    return TaskArguments()


def _with_tensor(args: TaskArguments, tensor: Operand | NewTensor) -> TaskArguments:
    if args.scalars:
        raise Fault("constraint", f"{tensor.name} is added after a scalar", "Add all the tensors first.")
    if len(args.tensors) == MAX_TENSORS:
        raise Fault("capacity", f"a task takes at most {MAX_TENSORS} tensors")
    return replace(args, tensors=(*args.tensors, tensor))


def _record_addition(name: str, direction: Direction, formula: str) -> None:
    @instruction(f"simpler::{name}", formula, note=_AS_IT_IS_NOW)
    def add(core: Core, args: Handle, tensor: Handle) -> TaskArguments:
        return _with_tensor(args, Operand(tensor.name, direction, tensor))

    declare("simpler", f"__Arguments _{name}(const __Arguments& args, const __Tensor& tensor);")


_record_addition("add_input", "input", "the task reads the tensor, and so waits for its writers")
_record_addition(
    "add_inout", "inout", "the task changes the tensor: it waits for its writers, and becomes one"
)
_record_addition("add_output", "output", "the task writes the tensor, and waits for no earlier writer")
_record_addition("add_no_dep", "untracked", "the task takes the tensor, and waits only for its maker")


@instruction("simpler::add_new_output", "the task writes a tensor that is made for it", note=_AS_IT_IS_NOW)
def _add_new_output(core: Core, args: Handle, info: Handle) -> TaskArguments:
    name = core.step.name_in("info").removesuffix("_ci")  # PyPTO names it so, after its tensor.
    return _with_tensor(args, NewTensor(name, given(core, "info", info, CreateInfo)))


@instruction("simpler::add_scalar", "the task takes these 64 bits")
def _add_scalar(core: Core, args: Handle, value: int) -> TaskArguments:
    if len(args.scalars) == MAX_SCALARS:
        raise Fault("capacity", f"a task takes at most {MAX_SCALARS} scalars")
    return replace(args, scalars=(*args.scalars, value))  # type: ignore[no-any-return]


@instruction("simpler::task_argument_count", "result = how many scalars the task has, or how many tensors")
def _task_count(core: Core, args: Handle, of_scalars: bool) -> int:
    return len(args.scalars if of_scalars else args.tensors)


@instruction("simpler::explicit_dep_count", "result = how many dependencies the task has been given")
def _dependency_count(core: Core, args: Handle) -> int:
    return len(args.dependencies)


@instruction("simpler::explicit_dep", "result = the id of that one of them")
def _dependency(core: Core, args: Handle, index: int) -> int:
    if index >= (count := len(args.dependencies)):
        raise Fault("out-of-bounds", f"this asks for dependency {index}, but the task has {count}")
    return int(args.dependencies[index])


@instruction("simpler::task_scalar", "result = a scalar that the task has been given")
def _task_scalar(core: Core, args: Handle, index: int) -> int:
    if not 0 <= index < len(args.scalars):
        raise Fault("out-of-bounds", f"this asks for scalar {index}, but the task has {len(args.scalars)}")
    return int(args.scalars[index])


@instruction("simpler::task_tensor", "result = a tensor that the task has been given")
def _task_tensor(core: Core, args: Handle, index: int) -> View:
    if not (0 <= index < len(args.tensors) and isinstance(operand := args.tensors[index], Operand)):
        raise Fault("out-of-bounds", f"this asks for tensor {index}, but the task has been given no such one")
    return operand.tensor


@instruction("simpler::set_dependencies", "the task is to wait for count others", note=_AS_IT_IS_NOW)
def _set_dependencies(core: Core, args: Handle, count: int) -> TaskArguments:
    if count and args.dependencies:
        raise Fault("constraint", "the task's dependencies are set twice", "Give them all in one array.")
    return replace(args, dependencies=())  # type: ignore[no-any-return]


@instruction("simpler::add_dep", "the task waits for the one with this id")
def _add_dependency(core: Core, args: Handle, id: int, most: int) -> TaskArguments:
    if len(args.dependencies) == most:
        raise Fault("capacity", f"these arguments have room for {most} dependencies", "Raise the template's.")
    return replace(args, dependencies=(*args.dependencies, id))  # type: ignore[no-any-return]


@instruction("simpler::set_predicate", "the task runs only if tensor[indices] compares so with target")
def _set_predicate(
    core: Core, args: Handle, tensor: Handle, indices: tuple[int, ...], ndims: int, test: int, target: int
) -> TaskArguments:
    return replace(args, predicate=Predicate(tensor, indices[:ndims], test, target))  # type: ignore[no-any-return]


@instruction("simpler::clear_predicate", "the task runs whatever any tensor holds")
def _clear_predicate(core: Core, args: Handle) -> TaskArguments:
    return replace(args, predicate=None)  # type: ignore[no-any-return]


@instruction("simpler::set_task_timing_slot", "the task is to be timed, which changes no value")
def _set_timing_slot(core: Core, slot: int) -> None:
    if not 0 <= slot < _TIMING_SLOTS:
        raise Fault("constraint", f"a timing slot is from 0 to {_TIMING_SLOTS - 1}, not {slot}")


declare(
    "simpler",
    """
using __Entry = __handle<struct chip_task_args>;
__Tensor _tensor(const __Entry& args, int32_t index);
uint64_t _scalar(const __Entry& args, int32_t index);
int32_t _argument_count(const __Entry& args, bool ofScalars);
struct TensorRef {
    __Tensor _;
    ChipTensor ref() const { return ChipTensor(_); }
};
struct ChipTaskArgs {
    __Entry _;
    TensorRef tensor(int32_t index) const { return {_tensor(_, index)}; }
    uint64_t scalar(int32_t index) const { return _scalar(_, index); }
    int32_t tensor_count() const { return _argument_count(_, false); }
    int32_t scalar_count() const { return _argument_count(_, true); }
};
struct PTO2OrchestrationConfig { int expected_arg_count; };
enum class PredicateOp : uint8_t { NONE, EQ, NE, GT, LT, GE, LE };
struct CorePredicateOperand { const ChipTensor* tensor = nullptr; uint32_t ndims = 0, indices[5] = {}; };
struct CoreTaskPredicate {
    CorePredicateOperand operand;
    PredicateOp op = PredicateOp::NONE;
    int64_t target = 0;
};
enum DepFlags : uint8_t { DEP_NONE, DEP_WAIT, DEP_RETAIN };
constexpr bool dep_has_wait(DepFlags flags) { return uint8_t(flags) & 1; }
constexpr bool dep_has_retain(DepFlags flags) { return uint8_t(flags) & 2; }
struct PTO2LaunchSpec {
    int16_t blocks = 1;
    bool sync_start = false;
    int16_t block_num() const { return blocks; }
    int16_t core_num() const { return blocks; }
    bool require_sync_start() const { return sync_start; }
    void set_block_num(int16_t count) { blocks = count; }
    void set_core_num(int16_t count) { blocks = count; }
    void set_require_sync_start(bool is_required) { sync_start = is_required; }
};
using __Arguments = __handle<struct core_task_args>;
__Arguments _CoreTaskArgs();
__Arguments _add_new_output(const __Arguments& args, const __CreateInfo& info);
__Arguments _add_scalar(const __Arguments& args, uint64_t value);
__Tensor _task_tensor(const __Arguments& args, int32_t index);
uint64_t _task_scalar(const __Arguments& args, int32_t index);
int32_t _task_argument_count(const __Arguments& args, bool ofScalars);
uint32_t _explicit_dep_count(const __Arguments& args);
uint64_t _explicit_dep(const __Arguments& args, uint32_t index);
__Arguments _clear_predicate(const __Arguments& args);
__Arguments _set_dependencies(const __Arguments& args, uint32_t count);
__Arguments _add_dep(const __Arguments& args, uint64_t id, int64_t most);
__Arguments _set_predicate(const __Arguments& args, const __Tensor& tensor, const __Axes& indices,
                           uint32_t ndims, uint8_t test, int64_t target);
void _set_task_timing_slot(int32_t slot);
struct CoreTaskArgs {
    __Arguments _ = _CoreTaskArgs();
    PTO2LaunchSpec launch_spec;
    static constexpr bool has_error = false;
    static constexpr const char* error_msg = nullptr;
    void reset() { _ = _CoreTaskArgs(); }
    void clear() { reset(); }
    template <typename... T> void add_input(const T&... tensors) {
        ((_ = _add_input(_, tensors.__now())), ...);
    }
    template <typename... T> void add_inout(const T&... tensors) {
        ((_ = _add_inout(_, tensors.__now())), ...);
    }
    template <typename... T> void add_no_dep(const T&... tensors) {
        ((_ = _add_no_dep(_, tensors.__now())), ...);
    }
    void __output(const ChipTensor& tensor) { _ = _add_output(_, tensor.__now()); }
    void __output(const TensorCreateInfo& info) { _ = _add_new_output(_, info._); }
    template <typename... T> void add_output(const T&... tensors) { (__output(tensors), ...); }
    template <typename... T> void add_scalar(T... values) { ((_ = _add_scalar(_, __bits_of(values))), ...); }
    void add_scalars(const uint64_t* values, int count) {
        for (int i = 0; i < count; i++) add_scalar(values[i]);
    }
    void add_scalars_i32(const int32_t* values, int count) {
        for (int i = 0; i < count; i++) add_scalar(values[i]);
    }
    TensorRef tensor(int32_t index) const { return {_task_tensor(_, index)}; }
    uint64_t scalar(int32_t index) const { return _task_scalar(_, index); }
    int32_t tensor_count() const { return _task_argument_count(_, false); }
    int32_t scalar_count() const { return _task_argument_count(_, true); }
    uint32_t explicit_dep_count() const { return _explicit_dep_count(_); }
    PTO2TaskId explicit_dep(uint32_t index) const { return {_explicit_dep(_, index)}; }
    void copy_scalars_from(const CoreTaskArgs& other, int first, int count) {
        for (int i = 0; i < count; i++) add_scalar(other.scalar(first + i));
    }
    void set_dependencies(const PTO2TaskId* ids, uint32_t count) {
        _ = _set_dependencies(_, count);
        for (uint32_t i = 0; i < count; i++) _ = _add_dep(_, ids[i].raw, -1);
    }
    void set_dependencies_with_kinds(const PTO2TaskId* ids, const DepFlags* kinds, uint32_t count) {
        for (uint32_t i = 0; i < count; i++)
            if (!(kinds[i] & DEP_WAIT)) __unmodelled("a dependency without DEP_WAIT");
        set_dependencies(ids, count);
    }
    void set_predicate(const CoreTaskPredicate& given) {
        const CorePredicateOperand& read = given.operand;
        if (given.op != PredicateOp::NONE && read.tensor)
            _ = _set_predicate(_, read.tensor->__now(), {read.indices, 5}, read.ndims, uint8_t(given.op),
                               given.target);
        else _ = _clear_predicate(_);
    }
    void set_task_timing_slot(int32_t slot) { _set_task_timing_slot(slot); }
    void set_allow_early_resolve(bool = true) {}
    template <typename... T> void dump(const T&...) {}
};
template <size_t most = 16> struct CoreTaskArgsWithDeps : CoreTaskArgs {
    template <typename... T> void add_dep(T... ids) { ((_ = _add_dep(_, ids.raw, most)), ...); }
    template <typename... T> void add_dep_wait(T... ids) { add_dep(ids...); }
    CoreTaskArgs& finalize_for_submit() { return *this; }
};
template <typename T> struct __Vector {
    T* items;
    size_t count;
    explicit __Vector(size_t count, T value = T())
        : items((T*)__op<uint8_t*>("cpp.array", count * sizeof(T))), count(count) {
        for (size_t i = 0; i < count; i++) items[i] = value;
    }
    __Vector(const __Vector&) = delete;
    T& operator[](size_t index) const { return items[index]; }
    T* data() const { return items; }
    T* begin() const { return items; }
    T* end() const { return items + count; }
    size_t size() const { return count; }
};
""",
)
