// Stands for simpler's header of this name, as a kernel sees it. isa/host/payloads.py lays out what it describes.
#pragma once

using ChipTensor = simpler::TensorFields;
using simpler::DataType;
using simpler::from_u64;
using simpler::get_element_size;
using simpler::MAX_TENSOR_DIMS;
using simpler::to_u64;
