// An orchestration for the kernels of the example `tasks`. A test sets `scenario`, and runs it again.
#include <vector>

#include "pto_orchestration_api.h"

enum Role { IN, OUT, INOUT, NO_DEP };

static PTO2TaskId scale(const ChipTensor& from, Role source, const ChipTensor& to, Role target, float factor,
                        PTO2TaskId after = PTO2TaskId::invalid()) {
    // Task 0: scale
    CoreTaskArgs args;
    if (source == IN) args.add_input(from); else args.add_no_dep(from);
    if (target == IN) args.add_input(to); else if (target == OUT) args.add_output(to); else args.add_inout(to);
    args.add_scalar(factor);
    args.set_dependencies(&after, after.is_valid());
    return rt_submit_aiv_task(0, args).task_id();
}

extern "C" void aicpu_orchestration_entry(const ChipTaskArgs& orch_args) {
    int scenario = 0;
    const ChipTensor& x = orch_args.tensor(0).ref();  // The first stop.
    const ChipTensor& out = orch_args.tensor(1).ref();
    uint32_t half[2] = {8, 16}, top[2] = {0, 0}, bottom[2] = {8, 0};
    ChipTensor upper = out.view(half, top), lower = out.view(half, bottom);
    TensorCreateInfo temp_ci(half, 2);
    temp_ci.set_initial_value(1.5f);
    TaskOutputTensors made = alloc_tensors(temp_ci);
    const ChipTensor& temp = made.get_ref(0);
    const PTO2TaskId none = PTO2TaskId::invalid();

    if (scenario < 10) {  // Two tasks, of which the first is x * 2 into `upper`.
        bool is_manual = scenario == 3 || scenario == 4;
        PTO2_SCOPE(is_manual ? PTO2ScopeMode::MANUAL : PTO2ScopeMode::AUTO) {
            PTO2TaskId first = scale(x, IN, upper, scenario == 9 ? IN : OUT, 2);
            bool overwrites = scenario == 5 || scenario == 6 || scenario == 7;
            ChipTensor from = overwrites || scenario == 9 ? x : upper;
            if (scenario == 2) from = out.view(half, top, true);
            ChipTensor to = overwrites ? upper : lower;
            if (scenario == 8) from = temp, to = x.view(half, top);
            scale(from, scenario == 1 ? NO_DEP : IN, to, scenario == 6 || scenario == 8 ? INOUT : OUT,
                  scenario == 7 ? 2 : 3, scenario == 4 ? first : none);
        }
    } else if (scenario == 10) {  // Through a dummy, whose dependencies are in a vector.
        PTO2_SCOPE(PTO2ScopeMode::MANUAL) {
            std::vector<PTO2TaskId> ids(static_cast<size_t>(x.ndims));
            ids[0] = scale(x, IN, upper, OUT, 2);
            ids[1] = made.task_id();
            CoreTaskArgs barrier;
            barrier.set_dependencies(ids.data(), ids.size());
            scale(upper, IN, lower, OUT, 3, rt_submit_dummy_task(barrier).task_id());
        }
    } else if (scenario == 11 || scenario == 12) {  // The host reads what a task writes, and so waits for it.
        scale(x, IN, scenario == 11 ? upper : out.view(half, top, true), OUT, 2);
        uint32_t at[2] = {1, 2};
        float value = get_tensor_data<float>(upper, 2, at);
        set_tensor_data(temp, 2, at, value + 1);
        scale(upper, NO_DEP, lower, OUT, get_tensor_data<float>(temp, 2, at));
    } else if (scenario == 13 || scenario == 14) {  // A predicate, and an output that the task makes.
        CoreTaskArgsWithDeps<2> args;
        args.add_input(temp);
        args.add_output(temp_ci);
        args.add_scalar(4.0f);
        args.add_dep(made.task_id());
        CoreTaskPredicate when;
        when.operand.tensor = &temp;
        when.operand.ndims = 2;
        when.op = scenario == 13 ? PredicateOp::EQ : PredicateOp::LT;
        when.target = 0x3fc00000;
        args.set_predicate(when);
        TaskOutputTensors outs = rt_submit_aiv_task(0, args);
        scale(outs.get_ref(0), IN, upper, OUT, 1);
    } else if (scenario == 15) {
        uint32_t cube[3] = {2, 8, 16}, order[3] = {2, 0, 1}, row[3] = {1, 1, 16}, corner[3] = {1, 3, 0};
        ChipTensor reshaped = x.reshape(cube, 3);
        ChipTensor permuted = reshaped.permute(order), transposed = x.transpose(0, 1);
        ChipTensor sliced = x.slice(0, 3, 12, 4);
        ChipTensor aliased = make_tensor_external(x.data_as<void>(), half, 2, x.dtype);
        // As PyPTO drops the dimensions of an index.
        ChipTensor flat = reshaped.view(row, corner);
        flat.ndims = 1;
        flat.shapes[0] = 16;
        flat.strides[0] = 1;
        uint32_t at[1] = {5};
        float element = get_tensor_data<float>(flat, 1, at);
        uint64_t bytes = sliced.nbytes(), count = permuted.numel();
        int32_t vector_cores = rt_available_aiv_count();
    } else if (scenario == 20) {
        uint32_t beyond[2] = {9, 0};
        out.view(half, beyond);
    } else if (scenario == 21) {
        x.transpose(0, 1).reshape(half, 2);
    } else if (scenario == 22) {
        PTO2_SCOPE(PTO2ScopeMode::MANUAL) { PTO2_SCOPE() {} }
    } else if (scenario == 23) {
        rt_report_fatal(PTO2_ERROR_INVALID_ARGS, "no good");
    } else if (scenario == 24) {
        made.get_ref(1);
    } else {
        CoreTaskArgs args;
        args.add_input(x, temp);
        if (scenario != 25) args.add_scalar(1.0f);
        if (scenario == 26) args.add_output(out);
        if (scenario == 27) args.set_dependencies(&none, 1);
        args.launch_spec.set_require_sync_start(true);
        args.launch_spec.set_block_num(scenario == 28 ? 49 : scenario == 29 ? 0 : 1);
        MixedKernels kernels;
        (scenario == 30 ? kernels.aic_kernel_id : kernels.aiv1_kernel_id) = scenario == 31 ? 7 : 0;
        rt_submit_task(kernels, args);
    }
}
