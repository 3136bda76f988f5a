// What a kernel's accesses would cost if x changed places with another axis, in the kernel and in its launch.
//
// That only renames the threads, so each still makes the same accesses. What changes is which of them share a warp.
// A block's accesses are therefore dealt out again to the new warps, each thread's first with the others' first.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "inspector/cost.h"

namespace lanewise::inspector {

/// Of the requests that were replayed. A cost is sectors or wavefronts.
struct SwapCosts {
  int64_t before = 0, after = 0;
  int64_t lines_before = 0, lines_after = 0;

  void add(const SwapCosts& more);
};

class SwappedAxes {
 public:
  /// Adds to `costs`, whose keys are those given to `add`.
  SwappedAxes(Dim3 block, int axis, std::map<size_t, SwapCosts>& costs);

  /// Whether it has seen enough: many blocks, or a few in which nothing gained.
  bool is_done() const;
  void add(size_t access, Space space, uint32_t warp, const Request& request);
  void end_block();

 private:
  struct Dealt {
    Space space;
    std::vector<uint32_t> turns;    ///< By thread: the accesses that it has made here.
    std::vector<Request> requests;  ///< By turn, then by new warp.
    SwapCosts costs;
  };

  std::vector<uint32_t> new_numbers_;  ///< By thread.
  size_t warps_;
  std::map<size_t, Dealt> dealt_;
  std::map<size_t, SwapCosts>& costs_;
  int blocks_ = 0;
  bool has_gained_ = false;
};

}  // namespace lanewise::inspector
