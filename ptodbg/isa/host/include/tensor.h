// Stands for simpler's header of this name, as a kernel sees it. isa/host/payloads.py lays out what it describes.
#pragma once

using ChipTensor = simpler::TensorFields;
using simpler::from_u64;
using simpler::to_u64;
