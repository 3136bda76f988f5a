// What only NVIDIA's compiler can tell about a kernel. It needs NVRTC, and no GPU.
#pragma once

#include <optional>

#include "inspector/gpus.h"
#include "ir/module.h"

namespace lanewise::inspector {

/// For each thread. 0 if NVRTC is missing, or cannot compile the kernel.
int registers_of(const ir::Module& module, Dim3 block, const Gpu& gpu);

/// Whether the PTX has an instruction on float64. Absent in the same cases.
std::optional<bool> has_float64_code(const ir::Module& module, Dim3 block, const Gpu& gpu);

}  // namespace lanewise::inspector
