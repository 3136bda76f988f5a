#include "backends/cuda/device_info.h"

#include <array>
#include <string_view>
#include <utility>

#include "backends/cuda/api.h"
#include "support/uuid.h"

namespace lanewise::cuda {
namespace {

constexpr int kMultiprocessors = 16;
constexpr int kComputeMajor = 75;
constexpr int kComputeMinor = 76;
constexpr int kOptInSharedBytes = 97;

/// From the driver's `CUdevice_attribute`.
constexpr std::pair<std::string_view, int> kAttributes[] = {
    {"MAX_THREADS_PER_BLOCK", 1},
    {"MAX_BLOCK_DIM_X", 2},
    {"MAX_BLOCK_DIM_Y", 3},
    {"MAX_BLOCK_DIM_Z", 4},
    {"MAX_GRID_DIM_X", 5},
    {"MAX_GRID_DIM_Y", 6},
    {"MAX_GRID_DIM_Z", 7},
    {"MAX_SHARED_MEMORY_PER_BLOCK", 8},
    {"TOTAL_CONSTANT_MEMORY", 9},
    {"WARP_SIZE", 10},
    {"MAX_PITCH", 11},
    {"MAX_REGISTERS_PER_BLOCK", 12},
    {"CLOCK_RATE", 13},
    {"TEXTURE_ALIGNMENT", 14},
    {"GPU_OVERLAP", 15},
    {"MULTIPROCESSOR_COUNT", kMultiprocessors},
    {"KERNEL_EXEC_TIMEOUT", 17},
    {"INTEGRATED", 18},
    {"CAN_MAP_HOST_MEMORY", 19},
    {"COMPUTE_MODE", 20},
    {"CONCURRENT_KERNELS", 31},
    {"ECC_ENABLED", 32},
    {"PCI_BUS_ID", 33},
    {"PCI_DEVICE_ID", 34},
    {"TCC_DRIVER", 35},
    {"MEMORY_CLOCK_RATE", 36},
    {"GLOBAL_MEMORY_BUS_WIDTH", 37},
    {"L2_CACHE_SIZE", 38},
    {"MAX_THREADS_PER_MULTIPROCESSOR", 39},
    {"ASYNC_ENGINE_COUNT", 40},
    {"UNIFIED_ADDRESSING", 41},
    {"PCI_DOMAIN_ID", 50},
    {"COMPUTE_CAPABILITY_MAJOR", kComputeMajor},
    {"COMPUTE_CAPABILITY_MINOR", kComputeMinor},
    {"STREAM_PRIORITIES_SUPPORTED", 78},
    {"GLOBAL_L1_CACHE_SUPPORTED", 79},
    {"LOCAL_L1_CACHE_SUPPORTED", 80},
    {"MAX_SHARED_MEMORY_PER_MULTIPROCESSOR", 81},
    {"MAX_REGISTERS_PER_MULTIPROCESSOR", 82},
    {"MANAGED_MEMORY", 83},
    {"MULTI_GPU_BOARD", 84},
    {"SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO", 87},
    {"PAGEABLE_MEMORY_ACCESS", 88},
    {"CONCURRENT_MANAGED_ACCESS", 89},
    {"COMPUTE_PREEMPTION_SUPPORTED", 90},
    {"COOPERATIVE_LAUNCH", 95},
    {"MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", kOptInSharedBytes},
    {"MAX_BLOCKS_PER_MULTIPROCESSOR", 106},
};

std::string uuid_of(int device) {
  Uuid bytes{};
  api().device_uuid(bytes.data(), device);
  return uuid_text("GPU", bytes);
}

}  // namespace

DeviceInfo describe(int device, int index) {
  const auto attribute = [&](int which) {
    int value = 0;
    api().device_attribute(&value, which, device);
    return value;
  };
  std::array<char, 256> name{};
  api().device_name(name.data(), name.size() - 1, device);
  size_t memory = 0;
  api().device_memory(&memory, device);
  DeviceInfo info = {.backend = "cuda",
                     .type = "gpu",
                     .index = index,
                     .name = name.data(),
                     .uuid = uuid_of(device),
                     .compute_major = attribute(kComputeMajor),
                     .compute_minor = attribute(kComputeMinor),
                     .multiprocessors = attribute(kMultiprocessors),
                     .memory_bytes = static_cast<int64_t>(memory),
                     .max_shared_bytes = attribute(kOptInSharedBytes)};
  for (const auto& [key, which] : kAttributes) {
    int value = 0;  // Drivers drop old attributes.
    if (api().device_attribute.unless(Result::InvalidValue, &value, which, device))
      info.attributes.emplace_back(key, value);
  }
  return info;
}

}  // namespace lanewise::cuda
