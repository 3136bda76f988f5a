// What OpenCL's queries say of each device.
#pragma once

#include <string>
#include <vector>

#include "backends/opencl/api.h"
#include "backends/opencl/target.h"
#include "lanewise/device.h"

namespace lanewise::opencl {

struct Description {
  DeviceObject* handle;
  DeviceInfo info;
  Target target;
  std::string versions;  ///< Of the device and its driver.
  int max_block_threads;
  int64_t max_buffer_bytes;
};

/// The devices of all platforms that can run kernels, GPUs first. Throws `DeviceError` if there are none.
std::vector<Description> describe_devices();

}  // namespace lanewise::opencl
