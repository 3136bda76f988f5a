// Everything that has been counted, over all launches.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "inspector/estimate.h"
#include "inspector/profile.h"
#include "inspector/swapped_axes.h"

namespace lanewise::inspector {

/// The atomics of one access. Elements are counted anew in each launch.
struct AtomicUse {
  ir::Op op = ir::Op::AtomicAdd;
  bool is_float = false, uses_result = false;
  int64_t updates = 0;
  int64_t elements = 0;
  int64_t block_elements = 0;  ///< Each block's different elements, summed.
  int64_t warps = 0;           ///< Those that came here.
  int64_t turns = 0;           ///< As in `Work`.
};

/// One kernel's share of an access, to one array.
struct AccessShare {
  size_t access;  ///< Its number in `Totals::accesses`.
  const ArrayUse* array;
  int64_t requests = 0, cost = 0, ideal = 0, lines = 0, waits = 0;
  AtomicUse atomics = {};
};

struct LaunchShape {
  std::array<uint32_t, 3> grid, block;
  int64_t shared_bytes;
  auto operator<=>(const LaunchShape&) const = default;

  int threads() const { return static_cast<int>(block[0] * block[1] * block[2]); }
  uint64_t blocks() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
};

/// A kernel's launches of one shape. Their work is scaled up if it was sampled.
struct ShapeTotals {
  Work work;
  std::shared_ptr<const ir::Module> module;
  Place launched_at;             ///< Line 0 if that is not known.
  uint64_t last_busy_block = 0;  ///< The highest that used any memory.
};

struct KernelTotals {
  std::string name;
  uint64_t launches = 0, blocks = 0, blocks_counted = 0;
  std::map<LaunchShape, ShapeTotals> shapes = {};
  /// By name and extents.
  std::map<std::pair<std::string, std::vector<int64_t>>, ArrayUse> arrays = {};
  std::deque<AccessShare> shares = {};
  std::map<std::pair<size_t, const ArrayUse*>, size_t> share_numbers = {};
  /// With y and with z in the place of x, by the number of the share.
  std::array<std::map<size_t, SwapCosts>, 2> swaps = {};
  /// For each branch, the instructions that warps would save under it if none of their lanes were idle.
  std::map<Place, double> idle_under = {};
  std::set<Place> float64 = {};
};

struct Totals {
  struct Access : AccessCost {
    std::map<Pattern, int64_t> patterns = {};

    Pattern costliest_pattern() const;
  };

  std::deque<Access> accesses;
  std::map<std::tuple<Place, instrument::ProbeKind, Space>, size_t> access_numbers;
  std::map<Place, BranchUse> branches;
  std::set<Place> problems;
  std::map<Place, KernelTotals> kernels;
  std::map<std::pair<std::string, int>, ir::Source> sources;
};

}  // namespace lanewise::inspector
