// Stands for simpler's header of this name: a kernel learns from its arguments which core it is.
#pragma once

using simpler::get_block_idx;
using simpler::get_block_num;
using simpler::get_sub_block_id;
