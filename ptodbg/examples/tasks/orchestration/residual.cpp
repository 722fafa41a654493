// A build folder in the form that PyPTO writes: out = x + gain * x, eight rows at a time.
#include "pto_orchestration_api.h"

extern "C" void aicpu_orchestration_entry(const ChipTaskArgs& orch_args) {
    const ChipTensor& ext_x = orch_args.tensor(0).ref();
    const ChipTensor& ext_out = orch_args.tensor(1).ref();
    float gain = from_u64<float>(orch_args.scalar(0));
    uint32_t rows = ext_x.shapes[0];

    PTO2_SCOPE() {
        uint32_t scaled_ci_shapes[2] = {rows, 16};
        TensorCreateInfo scaled_ci(scaled_ci_shapes, 2, DataType::FLOAT32);
        TaskOutputTensors alloc_0 = alloc_tensors(scaled_ci);
        const ChipTensor& scaled = alloc_0.get_ref(0);

        for (uint32_t row = 0; row < rows; row += 8) {
            uint32_t shapes[2] = {8, 16}, offsets[2] = {row, 0};
            ChipTensor x_rows = ext_x.view(shapes, offsets);
            ChipTensor scaled_rows = scaled.view(shapes, offsets);

            // Task 0: scale
            CoreTaskArgs params_t0;
            params_t0.add_input(x_rows);
            params_t0.add_output(scaled_rows);
            params_t0.add_scalar(gain);
            rt_submit_aiv_task(0, params_t0);
        }

        // Spmd add_rows_spmd: add_rows
        CoreTaskArgs params_t1;
        params_t1.add_input(ext_x);
        params_t1.add_input(scaled);
        params_t1.add_output(ext_out);
        params_t1.launch_spec.set_block_num(rows / 8);
        rt_submit_aiv_task(1, params_t1);
    }
}
