// How long some work would take on a GPU.
//
// Each unit of the GPU needs a time for its share, and they work at once. The slowest mostly decides, but the overlap
// is never perfect, so the times are combined by a norm that lies between their maximum and their sum.
#pragma once

#include <string_view>

#include "inspector/gpus.h"

namespace lanewise::inspector {

/// Shared memory has no atomics on floats. Each is a loop, in which one lane wins for each element.
inline constexpr int kCyclesOfSharedFloatTurn = 6;
/// L2 takes this many times as long over a store that leaves part of its sector as it was.
inline constexpr int kPartialSectorWeight = 2;

/// Instructions of a warp, or operations of a thread.
struct Operations {
  double instructions = 0;  ///< Of every kind.
  double float32 = 0, float64 = 0;

  void add(const Operations& more, double times);
};

/// What launches did, in counts that add up.
struct Work {
  double launches = 0, blocks = 0, warps = 0, threads = 0;
  double busy_threads = 0;  ///< Those that used any global or shared memory.
  Operations issued;        ///< By warps.
  double lane_instructions = 0;
  double flops32 = 0, flops64 = 0;  ///< A fused product and sum is two.
  double l1_cycles = 0;             ///< Lines of 128 bytes in global requests, and wavefronts in shared ones.
  double l2_sectors = 0;            ///< Those that a block loads, once each, and all of its stores and atomics.
  double memory_sectors = 0;        ///< The different ones that a launch reads, and those that it writes.
  double slow_loads = 0;            ///< Requests for a sector that their block had not loaded yet.
  double atomic_turns = 0;          ///< The longest chain of global atomics that wait for each other.

  void add(const Work& more, double times);
};

struct Estimate {
  double seconds;
  std::string_view limit;  ///< The unit that needs the longest.
};

/// Unless `is_grid_counted`, as if the work were spread over a full GPU and starting it were free.
Estimate estimate(const Work& work, const BlockNeeds& needs, const Gpu& gpu, bool is_grid_counted);

}  // namespace lanewise::inspector
