// The GPUs that estimates can be made for, and how many blocks of a kernel each holds.
#pragma once

#include <cstdint>
#include <string_view>

namespace lanewise::inspector {

/// As its maker specifies it. What follows `memory_bytes_per_second` is for each multiprocessor.
struct Gpu {
  std::string_view name;
  int architecture;  ///< 90 for sm_90.
  int multiprocessors;
  double hertz;
  double memory_bytes_per_second;
  int float32_lanes, float64_lanes;
  int most_warps, most_blocks;
  int shared_bytes;
  int reserved_bytes;  ///< Of shared memory, for each block.

  double flops(int lanes) const { return 2.0 * lanes * multiprocessors * hertz; }
};

/// In any case of letters. Throws `std::invalid_argument`, with the names that there are.
const Gpu& gpu_named(std::string_view name);

struct BlockNeeds {
  int threads;
  int64_t shared_bytes;
  int registers;  ///< For each thread. 0 if that is not known.

  int warps() const;
};

/// Of one multiprocessor.
struct Occupancy {
  enum class Limit : uint8_t { None, BlockSize, SharedMemory, Registers };

  int blocks, warps;
  double share;  ///< Of the warps that it could hold.
  Limit limit;
};

/// A block that cannot fit counts as fitting once.
Occupancy occupancy_of(const BlockNeeds& needs, const Gpu& gpu);
std::string_view name_of(Occupancy::Limit limit);

}  // namespace lanewise::inspector
