"""A folder written by hand for the simpler runtime, with its kernels in C++."""

import numpy as np
import pytest
from support import kinds

import ptodbg

ORCHESTRATION = """#include <vector>
#include "pto_orchestration_api.h"
extern "C" PTO2OrchestrationConfig aicpu_orchestration_config(const ChipTaskArgs&) {
    return PTO2OrchestrationConfig{.expected_arg_count = 3};
}
extern "C" void aicpu_orchestration_entry(const ChipTaskArgs& given) {
    const ChipTensor& facts = given.tensor(0).ref();
    uint32_t at[1] = {0};
    auto note = [&](int64_t fact) { set_tensor_data<int64_t>(facts, 1, at, fact); at[0]++; };
    std::vector<PTO2TaskId> none(static_cast<size_t>(facts.ndims - 1));
    PTO2TaskId last = PTO2TaskId::invalid();
    for (int id = 0; id < 2; id++) {
        CoreTaskArgsWithDeps<> args;
        args.add_inout(given.tensor(id + 1).ref());
        args.add_scalar(10 * id, 5);
        args.set_dependencies(none.data(), none.size());
        if (last.is_valid()) args.add_dep(last);
        CoreTaskPredicate never{{&facts, 1, {7}}, PredicateOp::LT, 0};
        args.set_predicate(never);
        args.set_predicate(CoreTaskPredicate{});
        args.set_task_timing_slot(id);
        args.launch_spec.set_block_num(2);
        CoreTaskArgs& whole = args.finalize_for_submit();
        if (id) {
            note(whole.tensor_count()), note(whole.scalar_count()), note(whole.explicit_dep_count());
            note(whole.explicit_dep(0) == last);
        }
        last = (id ? rt_submit_aiv_task(id, args) : rt_submit_aic_task(id, args)).task_id();
    }
    uint32_t shape[2] = {3, 4}, element[2] = {0, 1};
    note(facts.reshape(shape, 2).slice(1, 1, 4, 2).compute_flat_offset(element, 2));
    note(dep_has_wait(DEP_WAIT | DEP_RETAIN)), note(dep_has_wait(DEP_RETAIN));
    TensorCreateInfo halves(shape, 2, DataType::FLOAT16);
    note(halves.buffer_size_bytes()), note(alloc_tensors(halves, halves).size());
    note(rt_available_cluster_count()), note(rt_available_aiv_count());
}
"""
KERNEL = """#include "intrinsic.h"
#include "pipe_sync.h"
#include "tensor.h"
extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
    auto* tensor = reinterpret_cast<__gm__ ChipTensor*>(args[0]);
    auto* local = reinterpret_cast<__gm__ LocalContext*>(args[SPMD_LOCAL_CONTEXT_INDEX]);
    auto* out = reinterpret_cast<__gm__ int32_t*>(tensor->buffer.addr);
    out[16 * local->block_idx] = args[1] + local->block_num + (tensor->dtype == DataType::INT32);
    pipe_sync();
}
"""
CONFIG = """KERNELS = [
    {"func_id": 0, "name": "on_cube", "source": "kernels/both.cpp", "core_type": "aic"},
    {"func_id": 1, "name": "on_vector", "source": "kernels/both.cpp", "core_type": "aiv"},
]
"""


@pytest.fixture(scope="module")
def ended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simpler")
    files = {"orchestration/main.cpp": ORCHESTRATION, "kernels/both.cpp": KERNEL, "kernel_config.py": CONFIG}
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    zeros = np.zeros(32, np.int32)
    debugger = ptodbg.load(folder, args={0: np.zeros(12, np.int64), 1: zeros, 2: zeros}, target="a2a3")
    debugger.run(to_end=True)
    assert kinds(debugger) == []
    return debugger


def test_one_file_makes_a_kernel_for_each_kind_of_core(ended):
    assert [task.kernel for task in ended.tasks] == ["on_cube", "on_vector"]
    assert [ended[n].array[::16].tolist() for n in (1, 2)] == [[3, 3], [13, 13]]
    assert {"FIX", "MTE3"} <= {str(cost.pipe) for cost in ended.profile()}


def test_the_host_reads_back_what_it_has_gathered(ended):
    assert ended[0].array[:7].tolist() == [1, 2, 1, 1, 3, 1, 0]


def test_the_host_is_told_the_sizes_of_new_tensors_and_of_the_chip(ended):
    assert ended[0].array[7:11].tolist() == [3 * 4 * 2, 2, 24, 48]
    assert any("24 cube cores" in each.what for each in ended.assumptions)
