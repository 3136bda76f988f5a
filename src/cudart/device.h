// The one device of a CUDA C++ program, which is the CPU.
#pragma once

#include "cudart/api.h"
#include "runtime/device/device_state.h"

namespace lanewise::cudart {

runtime::DeviceState& device();
void check_ordinal(int ordinal);
int attribute(cudaDeviceAttr which);

/// Waits for all work, and throws its first error.
void synchronize_device();

}  // namespace lanewise::cudart
