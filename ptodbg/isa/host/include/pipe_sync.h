// Stands for simpler's header of this name. launch/orchestration.py says through which pipe a kernel's core stores.
#pragma once

static __aicore__ inline void pipe_sync() {
    set_flag(__STORING_PIPE, PIPE_S, EVENT_ID7);
    wait_flag(__STORING_PIPE, PIPE_S, EVENT_ID7);
}
