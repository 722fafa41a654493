"""Submitting tasks, allocating tensors, scopes, and the host's own reading and writing of tensors."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from math import prod

from ptodbg.isa.cpp.variables import wrapped
from ptodbg.isa.define.declarations import declare
from ptodbg.isa.define.operands import Addresses, Handle, Scalar
from ptodbg.isa.define.records import instruction
from ptodbg.isa.families import reinterpret
from ptodbg.isa.host.arguments import NewTensor, Predicate, TaskArguments
from ptodbg.isa.host.dependencies import infer_dependencies, producers, task_with
from ptodbg.isa.host.tensors import NO_TASK, ChipTensor, given
from ptodbg.isa.units.addresses import address_of
from ptodbg.machine.cells import Cells
from ptodbg.machine.core import Core
from ptodbg.machine.memory import Place, dense_strides
from ptodbg.machine.targets import A2A3
from ptodbg.machine.tasks import Host, KernelIds, Operand, Task, hand_over
from ptodbg.machine.values import Pointer
from ptodbg.numerics import elements
from ptodbg.numerics.elements import Element
from ptodbg.program.findings import Fault
from ptodbg.program.types import ScalarType, Space, format_shape

_SCOPES = "scopes"
"""In the host's state: for each open scope, whether it is manual."""
_ALLOCATION = 1 << 32
"""The id of any allocation."""
_COMPARISONS = dict(
    enumerate((operator.eq, operator.ne, operator.gt, operator.lt, operator.ge, operator.le), 1)
)
_RULES = (
    "It waits for its explicit dependencies. Outside a manual scope it also waits for the makers of its "
    "tensors, and for the declared writers of its inputs and inouts. ptodbg runs it to its end at once."
)


@dataclass(frozen=True)
class Outputs:
    id: int = NO_TASK
    tensors: tuple[ChipTensor, ...] = ()


def _host(core: Core) -> Host:
    if not isinstance(core.launch, Host):
        raise Fault("unsupported", "only an orchestration can do this", "Run the build folder that holds it.")
    return core.launch


def _clusters(core: Core) -> int:
    if said := _host(core).clusters:
        return said
    count = 24 if core.target is A2A3 else 36
    core.assume(f"The chip is taken to have {count} cube cores.", "--blocks N says otherwise.")
    return count


def _operands(core: Core, args: TaskArguments, maker: int) -> list[Operand]:
    return [
        Operand(each.name, "output", _allocate(core, each, position, maker))
        if isinstance(each, NewTensor)
        else each
        for position, each in enumerate(args.tensors)
    ]


def _allocate(core: Core, new: NewTensor, position: int, maker: int) -> ChipTensor:
    shape, element, manual_dep, bits = new.info
    buffer = core.allocate(new.name, Space.GM, prod(shape) * element.size, (core.step.number, position))
    tensor = ChipTensor(buffer, element, 0, shape, dense_strides(shape), owner=maker, manual_dep=manual_dep)
    _host(core).allocations[buffer] = tensor
    if bits is not None:
        core.write(tensor, reinterpret(Cells.of(element.unsigned.wrap(bits), element.unsigned), element))
    return tensor


def _outputs(id: int, args: TaskArguments, operands: list[Operand]) -> Outputs:
    made = (o.tensor for o, each in zip(operands, args.tensors, strict=True) if isinstance(each, NewTensor))
    return Outputs(id, tuple(tensor for tensor in made if isinstance(tensor, ChipTensor)))


@instruction(
    "simpler::alloc_tensors",
    "result = new tensors, which hold nothing yet but any initial value",
    note="The runtime reuses their memory after their scope ends. In ptodbg each keeps its own.",
)
def _alloc_tensors(core: Core, args: Handle) -> Outputs:
    if args.scalars or not args.tensors or not all(isinstance(each, NewTensor) for each in args.tensors):
        raise Fault("constraint", "alloc_tensors takes one or more TensorCreateInfo, and nothing else")
    return _outputs(_ALLOCATION, args, _operands(core, args, _ALLOCATION))


def _submit(core: Core, args: TaskArguments, kernels: KernelIds, blocks: int) -> Outputs:
    host = _host(core)
    known = host.task_at(core.step.number)
    operands = _operands(core, args, known.number if known else len(host.tasks))
    passes = args.predicate is None or _holds(core, args.predicate)
    task = known or Task(host, blocks, operands, args.scalars)
    if not known:
        _add_explicit_dependencies(host, task, args.dependencies)
        task.is_skipped = not passes
        host.dispatch(task, kernels)
        if not any(core.state.get(_SCOPES, ())):
            infer_dependencies(host, task)
        host.add(task)
    elif task.payload:  # It is numbered as it was the first time, so that all later addresses are the same.
        address_of(core, Pointer(task.payload, elements.u8))
        for operand in operands:
            address_of(core, operand.tensor.pointer)
    hand_over(core, task)
    return _outputs(task.number, args, operands)


def _add_explicit_dependencies(host: Host, task: Task, ids: tuple[int, ...]) -> None:
    for id in ids:
        if earlier := task_with(host, id):
            task.wait_for(earlier)
        elif id != _ALLOCATION:
            what = "PTO2TaskId::invalid()" if id == NO_TASK else f"{id:#x}, which is no task's id"
            raise Fault("constraint", f"the task depends on {what}", "Add only the ids that are valid.")


def _holds(core: Core, predicate: Predicate) -> bool:
    """The element's bits count as a signed integer, whatever its type."""
    tensor, indices, comparison, target = predicate
    value = core.read(_element_at(core, tensor, indices, elements.integer(8 * tensor.element.size)))
    return bool(_COMPARISONS[comparison](core.steer(value, tensor.name, "whether the task runs"), target))


@instruction("simpler::rt_submit_task", "launches the kernels on so many blocks", note=_RULES)
def _submit_task(
    core: Core, args: Handle, aic: int, aiv0: int, aiv1: int, spec_blocks: int, spec_sync_start: bool
) -> Outputs:
    cube, first, second = (None if id == -1 else id for id in (aic, aiv0, aiv1))
    if cube is None and first is None:
        first, second = second, None
    if cube is None and first is None:
        raise Fault("constraint", "this task has no kernel", "rt_submit_dummy_task submits such a one.")
    if spec_blocks < 1:
        raise Fault("constraint", f"a task needs at least one block, and this has {spec_blocks}")
    if spec_sync_start and spec_blocks > 1:
        room = _clusters(core) * (2 if cube is None and second is None else 1)
        if spec_blocks > room:
            message = f"{spec_blocks} blocks must start together, but the chip runs only {room} at a time"
            raise Fault("deadlock", message, "Use fewer blocks, or drop sync_start.")
    return _submit(core, args, (cube, first, second), spec_blocks)


@instruction("simpler::rt_submit_dummy_task", "a task that runs nothing, and only passes dependencies on")
def _submit_dummy(core: Core, args: Handle) -> Outputs:
    return _submit(core, args, (None, None, None), 1)


@instruction("simpler::resume", "the host goes on, once ptodbg has run the task", waits=lambda core, _: ())
def _resume(core: Core) -> None:
    core.state.pop(Task, None)


@instruction("simpler::TaskOutputTensors", "result = the outputs of no task")
def _no_outputs(core: Core) -> Outputs:
    return Outputs()


@instruction("simpler::get_ref", "result = that one of the tensors that were made for the task")
def _get_ref(core: Core, outputs: Handle, index: int) -> ChipTensor:
    tensors = given(core, "outputs", outputs, Outputs).tensors
    if index >= len(tensors):
        fix = "Only an output that is given as a TensorCreateInfo counts."
        raise Fault("out-of-bounds", f"this asks for output {index}, but {len(tensors)} were made", fix)
    return tensors[index]


@instruction("simpler::task_id", "result = the task's id, which in ptodbg is its number")
def _task_id(core: Core, outputs: Handle) -> int:
    return given(core, "outputs", outputs, Outputs).id


@instruction("simpler::output_count", "result = how many tensors were made for the task")
def _output_count(core: Core, outputs: Handle) -> int:
    return len(given(core, "outputs", outputs, Outputs).tensors)


@instruction("simpler::rt_scope_begin", "opens a scope; in a manual one, only explicit dependencies count")
def _begin_scope(core: Core, is_manual: bool) -> None:
    scopes = core.state.get(_SCOPES, ())
    if any(scopes) and not is_manual:
        raise Fault("constraint", "an automatic scope is opened within a manual one", "Make it manual too.")
    core.state[_SCOPES] = (*scopes, is_manual)


@instruction("simpler::rt_scope_end", "closes the innermost scope, and waits for nothing")
def _end_scope(core: Core) -> None:
    if not (scopes := core.state.get(_SCOPES)):
        raise Fault("constraint", "this closes a scope, but none is open")
    core.state[_SCOPES] = scopes[:-1]


def _element_at(core: Core, tensor: ChipTensor, indices: tuple[int, ...], element: Element) -> Place:
    if len(indices) > tensor.rank or any(map(operator.ge, indices, tensor.shape)):
        message = f"{tensor.name} is {format_shape(tensor.shape)}, so it has no element {list(indices)}"
        core.report("out-of-bounds", message, "Check the indices.")
    return tensor.pointer.plus(sum(map(operator.mul, indices, tensor.strides))).window((), element=element)


def _await_writers(core: Core, tensor: ChipTensor, and_their_readers: bool) -> None:
    host = _host(core)
    if not host.ledger.is_open:
        return
    for task in producers(host, tensor):
        host.awaited |= task.lineage
        for later in host.tasks[task.number :] if and_their_readers else ():
            host.awaited |= later.lineage if task.number in later.waits_for else 0


@instruction("simpler::get_tensor_data", "result = the bits of tensor[indices], once its writers have ended")
def _get_data(
    core: Core, tensor: Handle, indices: Addresses[tuple[int, ...]], ndims: int, *, result: ScalarType
) -> Cells:
    _await_writers(core, tensor, and_their_readers=False)
    return _resized(core.read(_element_at(core, tensor, indices[:ndims], tensor.element)), result.element)


@instruction(
    "simpler::set_tensor_data",
    "tensor[indices] = the bits of value, once its writers and the tasks that wait for them have ended",
)
def _set_data(
    core: Core, tensor: Handle, indices: Addresses[tuple[int, ...]], ndims: int, value: Scalar
) -> None:
    _await_writers(core, tensor, and_their_readers=True)
    core.write(_element_at(core, tensor, indices[:ndims], tensor.element), _resized(value, tensor.element))


def _resized(value: Cells, element: Element) -> Cells:
    """Its low bits, or with zeros above."""
    if value.element is element:
        return value
    return reinterpret(wrapped(reinterpret(value, value.element.unsigned), element.unsigned), element)


@instruction("simpler::rt_available_cluster_count", "result = how many cube cores the chip has")
def _cluster_count(core: Core) -> int:
    return _clusters(core)


@instruction("simpler::rt_report_fatal", "ends the program with an error")
def _report_fatal(core: Core, code: int, format: str) -> None:
    raise Fault("constraint", f"the orchestration reports fatal error {code}: {format}")


declare(
    "simpler",
    """
using __Outputs = __handle<struct task_outputs>;
__Outputs _TaskOutputTensors();
__Tensor _get_ref(const __Outputs& outputs, uint32_t index);
uint64_t _task_id(const __Outputs& outputs);
uint32_t _output_count(const __Outputs& outputs);
struct TaskOutputTensors {
    __Outputs _ = _TaskOutputTensors();
    ChipTensor get_ref(uint32_t index) const { return ChipTensor(_get_ref(_, index)); }
    PTO2TaskId task_id() const { return {_task_id(_)}; }
    uint32_t size() const { return _output_count(_); }
    bool empty() const { return !size(); }
};
__Outputs _alloc_tensors(const __Arguments& args);
TaskOutputTensors alloc_tensors(const CoreTaskArgs& args) { return {_alloc_tensors(args._)}; }
TaskOutputTensors alloc_tensors(const TensorCreateInfo* infos, uint32_t count) {
    CoreTaskArgs args;
    for (uint32_t i = 0; i < count; i++) args.add_output(infos[i]);
    return {_alloc_tensors(args._)};
}
template <typename... T> TaskOutputTensors alloc_tensors(const TensorCreateInfo& first, const T&... rest) {
    CoreTaskArgs args;
    args.add_output(first, rest...);
    return {_alloc_tensors(args._)};
}
constexpr int32_t INVALID_KERNEL_ID = -1;
struct MixedKernels { int32_t aic_kernel_id = -1, aiv0_kernel_id = -1, aiv1_kernel_id = -1; };
__Outputs _rt_submit_task(const __Arguments& args, int32_t aic, int32_t aiv0, int32_t aiv1,
                          const PTO2LaunchSpec& spec);
__Outputs _rt_submit_dummy_task(const __Arguments& args);
void _resume();
TaskOutputTensors rt_submit_task(const MixedKernels& ids, const CoreTaskArgs& args) {
    __Outputs outputs = _rt_submit_task(args._, ids.aic_kernel_id, ids.aiv0_kernel_id, ids.aiv1_kernel_id,
                                        args.launch_spec);
    _resume();
    return {outputs};
}
TaskOutputTensors rt_submit_aic_task(int32_t id, const CoreTaskArgs& args) {
    return rt_submit_task({id, -1, -1}, args);
}
TaskOutputTensors rt_submit_aiv_task(int32_t id, const CoreTaskArgs& args) {
    return rt_submit_task({-1, id, -1}, args);
}
TaskOutputTensors rt_submit_dummy_task(const CoreTaskArgs& args) { return {_rt_submit_dummy_task(args._)}; }
enum class PTO2ScopeMode : uint8_t { AUTO, MANUAL };
void _rt_scope_begin(bool isManual);
void _rt_scope_end();
void rt_scope_begin(PTO2ScopeMode mode = PTO2ScopeMode::AUTO) {
    _rt_scope_begin(mode == PTO2ScopeMode::MANUAL);
}
void rt_scope_end() { _rt_scope_end(); }
struct PTO2ScopeGuard {
    explicit PTO2ScopeGuard(PTO2ScopeMode mode = PTO2ScopeMode::AUTO) {
        _rt_scope_begin(mode == PTO2ScopeMode::MANUAL);
    }
    ~PTO2ScopeGuard() { _rt_scope_end(); }
};
template <typename T> T _get_tensor_data(const __Tensor& tensor, const __Axes& indices, uint32_t ndims);
template <typename T>
void _set_tensor_data(const __Tensor& tensor, const __Axes& indices, uint32_t ndims, T value);
template <typename T = uint64_t>
T get_tensor_data(const ChipTensor& tensor, uint32_t ndims, const uint32_t* indices) {
    return _get_tensor_data<T>(tensor.__now(), {indices, ndims}, ndims);
}
template <typename T = uint64_t>
void set_tensor_data(const ChipTensor& tensor, uint32_t ndims, const uint32_t* indices, T value) {
    _set_tensor_data(tensor.__now(), {indices, ndims}, ndims, value);
}
int32_t rt_available_cluster_count();
int32_t rt_available_aiv_count() { return 2 * rt_available_cluster_count(); }
void _rt_report_fatal(int32_t code, const char* format);
bool rt_is_fatal() { return false; }
void rt_orchestration_done() {}
""",
)
