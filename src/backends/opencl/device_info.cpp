#include "backends/opencl/device_info.h"

#include <algorithm>
#include <cstdio>

#include "codegen/c/names.h"
#include "lanewise/error.h"
#include "lanewise/types.h"
#include "support/text.h"
#include "support/uuid.h"

namespace lanewise::opencl {
namespace {

class Queries {
 public:
  explicit Queries(DeviceObject* device) : device_(device), extensions_(cat(' ', text(CL_DEVICE_EXTENSIONS), ' ')) {}

  template <class Value>
  int64_t number(cl_device_info query) const {
    return static_cast<int64_t>(ask<Value>(api().device_info, device_, query));
  }
  std::vector<size_t> sizes(cl_device_info query) const { return ask_list<size_t>(api().device_info, device_, query); }
  std::string text(cl_device_info query) const { return ask_text(api().device_info, device_, query); }
  bool has(std::string_view extension) const { return c::has_word(extensions_, extension); }

  /// 12 for the likes of "OpenCL C 1.2 PoCL".
  int version(cl_device_info query) const {
    int major = 0, minor = 0;
    return std::sscanf(text(query).c_str(), "%*[^0-9]%d.%d", &major, &minor) == 2 ? 10 * major + minor : 0;
  }

  std::string uuid() const {
    return uuid_text("OCL",
                     has("cl_khr_device_uuid") ? ask<Uuid>(api().device_info, device_, CL_DEVICE_UUID_KHR) : Uuid());
  }

 private:
  DeviceObject* device_;
  std::string extensions_;
};

/// Empty if nothing is.
std::string_view what_is_missing(const Queries& device) {
  if (device.version(CL_DEVICE_VERSION) < 12) return "is older than OpenCL 1.2";
  if (device.text(CL_DEVICE_PROFILE) != "FULL_PROFILE") return "has only the embedded profile";
  if (device.number<uint32_t>(CL_DEVICE_AVAILABLE) == 0) return "is not available";
  if (device.number<uint32_t>(CL_DEVICE_COMPILER_AVAILABLE) == 0) return "has no compiler";
  return device.number<uint32_t>(CL_DEVICE_ENDIAN_LITTLE) == 0 ? "is big-endian" : "";
}

Target target_of(const Queries& device) {
  Target target = {
      .name = device.text(CL_DEVICE_NAME),
      .language = device.version(CL_DEVICE_VERSION) >= 30            ? "CL3.0"
                  : device.version(CL_DEVICE_OPENCL_C_VERSION) >= 20 ? "CL2.0"
                                                                     : "",
      .has_doubles = device.has("cl_khr_fp64"),
      .has_long_atomics = device.has("cl_khr_int64_base_atomics") && device.has("cl_khr_int64_extended_atomics"),
      .rounds_division =
          (device.number<uint64_t>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
      .branches_around_barriers = device.text(CL_DEVICE_VERSION).find("PoCL") == std::string::npos &&
                                  device.text(CL_DEVICE_VERSION).find("pocl") == std::string::npos,
      .constant_bytes = device.number<uint64_t>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
      .constant_arrays = device.number<uint32_t>(CL_DEVICE_MAX_CONSTANT_ARGS)};
  if (!target.language.empty() && device.has("cl_intel_required_subgroup_size") &&
      device.has("cl_khr_subgroup_shuffle") && device.has("cl_khr_subgroup_ballot")) {
    const std::vector<size_t> sizes = device.sizes(CL_DEVICE_SUB_GROUP_SIZES_INTEL);
    // A driver that lists every size has not said that it can keep to one.
    target.has_warps =
        std::count(sizes.begin(), sizes.end(), kWarpSize) != 0 && std::count(sizes.begin(), sizes.end(), 0) == 0;
  }
  return target;
}

Description describe(DeviceObject* handle, const Queries& device) {
  const int64_t type = device.number<uint64_t>(CL_DEVICE_TYPE);
  const int64_t threads = std::min<int64_t>(device.number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), kMaxBlockThreads);
  const std::vector<size_t> extents = device.sizes(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  DeviceInfo info = {.backend = "opencl",
                     .type = (type & CL_DEVICE_TYPE_GPU) != 0   ? "gpu"
                             : (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu"
                                                                : "accelerator",
                     .name = device.text(CL_DEVICE_NAME),
                     .uuid = device.uuid(),
                     .multiprocessors = static_cast<int>(device.number<uint32_t>(CL_DEVICE_MAX_COMPUTE_UNITS)),
                     .memory_bytes = device.number<uint64_t>(CL_DEVICE_GLOBAL_MEM_SIZE),
                     .max_shared_bytes = device.number<uint64_t>(CL_DEVICE_LOCAL_MEM_SIZE)};
  const auto extent = [&](size_t axis, int64_t most) { return std::min(static_cast<int64_t>(extents.at(axis)), most); };
  info.attributes = {
      {"MAX_THREADS_PER_BLOCK", threads},
      {"MAX_BLOCK_DIM_X", extent(0, threads)},
      {"MAX_BLOCK_DIM_Y", extent(1, threads)},
      {"MAX_BLOCK_DIM_Z", extent(2, 64)},
      {"MAX_GRID_DIM_X", 0x7FFFFFFF},
      {"MAX_GRID_DIM_Y", 65535},
      {"MAX_GRID_DIM_Z", 65535},
      {"MAX_SHARED_MEMORY_PER_BLOCK", std::min(info.max_shared_bytes, int64_t{48} << 10)},
      {"MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", info.max_shared_bytes},
      {"TOTAL_CONSTANT_MEMORY", device.number<uint64_t>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)},
      {"WARP_SIZE", kWarpSize},
      {"MULTIPROCESSOR_COUNT", info.multiprocessors},
      {"COMPUTE_CAPABILITY_MAJOR", info.compute_major},
      {"COMPUTE_CAPABILITY_MINOR", info.compute_minor},
      {"CLOCK_RATE", 1000 * device.number<uint32_t>(CL_DEVICE_MAX_CLOCK_FREQUENCY)},
      {"L2_CACHE_SIZE", device.number<uint64_t>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)},
      {"CAN_MAP_HOST_MEMORY", 1},
      {"MANAGED_MEMORY", 1},
      {"CONCURRENT_MANAGED_ACCESS", 0},
      {"COOPERATIVE_LAUNCH", 0},
  };
  return {handle,
          std::move(info),
          target_of(device),
          cat(device.text(CL_DEVICE_VERSION), ' ', device.text(CL_DRIVER_VERSION)),
          static_cast<int>(threads),
          device.number<uint64_t>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
}

/// What `list(subjects..., room, items, count)` names. Drivers say that there is nothing with an error.
template <class Item>
std::vector<Item*> listed(const auto& list, auto... subjects) {
  uint32_t count = 0;
  if (list.unchecked(subjects..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Item*> items(count);
  list(subjects..., count, items.data(), nullptr);
  return items;
}

}  // namespace

std::vector<Description> describe_devices() {
  std::vector<Description> found;
  std::string problems;
  const auto is_gpu = [](const Description& device) { return device.info.type == "gpu"; };
  const auto add = [&](const Description& device) {
    found.insert(is_gpu(device) ? std::find_if_not(found.begin(), found.end(), is_gpu) : found.end(), device);
  };
  for (PlatformObject* platform : listed<PlatformObject>(api().platforms)) {
    for (DeviceObject* handle : listed<DeviceObject>(api().devices, platform, CL_DEVICE_TYPE_ALL)) {
      // One broken driver must not hide the others.
      try {
        const Queries device(handle);
        const std::string_view missing = what_is_missing(device);
        if (missing.empty())
          add(describe(handle, device));
        else
          problems += cat("; ", device.text(CL_DEVICE_NAME), ' ', missing);
      } catch (const DeviceError& error) {
        problems += cat("; ", error.what());
      }
    }
  }
  if (found.empty()) {
    throw DeviceError(cat("no OpenCL driver offers a device", problems,
                          "\nhelp: install one, such as Debian's intel-opencl-icd or pocl-opencl-icd"));
  }
  for (size_t index = 0; index < found.size(); ++index) found[index].info.index = static_cast<int>(index);
  return found;
}

}  // namespace lanewise::opencl
