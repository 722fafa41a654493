#include "pto_orchestration_api.h"

extern "C" void aicpu_orchestration_entry(const ChipTaskArgs& orch_args) {
    const ChipTensor& ext_x = orch_args.tensor(0).ref();
    const ChipTensor& ext_mean = orch_args.tensor(1).ref();
    const ChipTensor& ext_out = orch_args.tensor(2).ref();

    PTO2_SCOPE() {
        // Task 0: mean_square
        CoreTaskArgs params_t0;
        params_t0.add_input(ext_x);
        params_t0.add_output(ext_mean);
        rt_submit_aiv_task(0, params_t0);

        // Task 1: normalise
        CoreTaskArgs params_t1;
        params_t1.add_input(ext_x);
        params_t1.add_input(ext_mean);
        params_t1.add_output(ext_out);
        rt_submit_aiv_task(1, params_t1);
    }
}
