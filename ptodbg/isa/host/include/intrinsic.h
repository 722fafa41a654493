// Stands for simpler's header of this name: a kernel learns from its arguments which core it is.
#pragma once

using simpler::get_block_idx;
using simpler::get_block_num;
using simpler::get_sub_block_id;
using simpler::GlobalContext;
using simpler::LocalContext;
using simpler::SPMD_GLOBAL_CONTEXT_INDEX;
using simpler::SPMD_LOCAL_CONTEXT_INDEX;

#define PAYLOAD_LOCAL_CONTEXT_INDEX SPMD_LOCAL_CONTEXT_INDEX
#define PAYLOAD_GLOBAL_CONTEXT_INDEX SPMD_GLOBAL_CONTEXT_INDEX
