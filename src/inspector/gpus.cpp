#include "inspector/gpus.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "lanewise/types.h"
#include "support/sizes.h"
#include "support/text.h"
#include "support/utf8.h"

namespace lanewise::inspector {
namespace {

constexpr Gpu kGpus[] = {
    {"H100", 90, 132, 1.98e9, 3352e9, 128, 64, 64, 32, 228 << 10, 1024},
    {"H200", 90, 132, 1.98e9, 4800e9, 128, 64, 64, 32, 228 << 10, 1024},
    {"A100", 80, 108, 1.41e9, 1555e9, 64, 32, 64, 32, 164 << 10, 1024},
    {"RTX4090", 89, 128, 2.52e9, 1008e9, 128, 2, 48, 24, 100 << 10, 1024},
    {"L4", 89, 58, 2.04e9, 300e9, 128, 2, 48, 24, 100 << 10, 1024},
    {"T4", 75, 40, 1.59e9, 320e9, 64, 2, 32, 16, 64 << 10, 0},
};

/// A multiprocessor has four schedulers, and a warp's registers are all in the file of one.
constexpr int kSchedulers = 4, kRegistersOfScheduler = 16384;
constexpr int kRegisterGrain = 8, kSharedGrain = 128;

}  // namespace

const Gpu& gpu_named(std::string_view name) {
  std::string wanted;
  for (const unsigned char letter : name) {
    if (letter != ' ' && letter != '-') wanted += static_cast<char>(std::toupper(letter));
  }
  for (const Gpu& gpu : kGpus) {
    if (gpu.name == wanted) return gpu;
  }
  throw std::invalid_argument(cat("there is no model of the GPU '", printable(name), "': expected one of ",
                                  join(kGpus, ", ", [](const Gpu& gpu) { return gpu.name; })));
}

int BlockNeeds::warps() const { return (threads + kWarpSize - 1) / kWarpSize; }

Occupancy occupancy_of(const BlockNeeds& needs, const Gpu& gpu) {
  using enum Occupancy::Limit;
  int64_t blocks = std::min(gpu.most_blocks, gpu.most_warps / needs.warps());
  Occupancy::Limit limit = blocks * needs.warps() < gpu.most_warps ? BlockSize : None;
  const auto restrict_to = [&](int64_t most, Occupancy::Limit cause) {
    if (most >= blocks) return;
    blocks = std::max<int64_t>(most, 1);
    limit = cause;
  };
  if (needs.shared_bytes > 0)
    restrict_to(gpu.shared_bytes / rounded_up(needs.shared_bytes + gpu.reserved_bytes, kSharedGrain), SharedMemory);
  if (needs.registers > 0) {
    const int64_t warps = kRegistersOfScheduler / (kWarpSize * rounded_up<int64_t>(needs.registers, kRegisterGrain));
    restrict_to(kSchedulers * warps / needs.warps(), Registers);
  }
  const auto warps = static_cast<int>(blocks * needs.warps());
  return {static_cast<int>(blocks), warps, static_cast<double>(warps) / gpu.most_warps, limit};
}

std::string_view name_of(Occupancy::Limit limit) {
  constexpr std::string_view kNames[] = {"", "block size", "shared memory", "registers"};
  return kNames[static_cast<int>(limit)];
}

}  // namespace lanewise::inspector
