// The inspector's results.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inspector/gpus.h"
#include "inspector/remedies.h"

namespace lanewise::inspector {

/// The request that was furthest from its ideal.
struct Example {
  Request request;
  uint64_t block = 0;
  uint32_t warp = 0;
  int64_t origin = 0;  ///< The address of the array's first element.
  int64_t element_bytes = 1;
  int cost = 0, ideal = 0;
};

struct AccessCost {
  Place place;
  std::string array;
  Space space;
  instrument::ProbeKind kind;
  int64_t requests = 0, cost = 0, ideal = 0;
  /// Of atomics: the turns that lanes waited behind others of their warp, and the most updates of one element in a
  /// launch, or in a block if it is shared.
  int64_t waits = 0, contention = 0;
  std::string pattern = {};  ///< The one that most of the cost comes from.
  Example worst = {};
  std::vector<Remedy> remedies = {};
};

/// Of an `if` or a loop. Each count is of warps, except the two of lanes.
struct BranchUse {
  Place place;
  int64_t visits = 0, divergent = 0;
  int64_t entered = 0, lanes_entered = 0;
  int64_t skipped = 0, lanes_skipped = 0;
};

/// What was counted, which holds for every GPU.
struct Counts {
  std::vector<AccessCost> accesses;  ///< The furthest from their ideal first.
  std::vector<BranchUse> branches;
  std::vector<Place> problems;  ///< Where threads went wrong, so that work is missing from the counts. `text` says how.
  std::vector<ir::Source> sources;
};

struct LaunchSizes {
  std::array<uint32_t, 3> grid, block;
};

/// A kernel on one GPU. The launch, and what follows from it, is the one whose shape takes most of the time.
struct KernelReport {
  std::string name;
  Place place;
  uint64_t launches, blocks, blocks_counted;
  LaunchSizes launch;
  BlockNeeds needs;
  Occupancy occupancy;
  double waves;  ///< The launch's blocks over those that the GPU holds at once.
  // Shares of all lanes:
  double past_block;  ///< They only fill up their block's last warp.
  double unused;      ///< Their threads use no memory, as past the end of the data.
  double active;      ///< On average, over all instructions.
  double bytes, flops;
  double roofline_seconds;  ///< What those two need at the GPU's peak rates.
  double seconds;
  std::string limit;
};

/// A change to a kernel or its launch.
struct Advice {
  std::string kind;
  Place place;
  std::string text;
  std::string unit;  ///< What `before` and `after` count, over the blocks that were counted.
  double before, after;
  // What an edit is made from:
  std::string array = {};
  std::vector<int64_t> extents = {};  ///< The array's: its new ones, if they change.
  std::string last_index = {};        ///< As in `Arrangement`.
  int axis = 0;                       ///< That x changes places with.
  std::vector<Place> statements = {};
  std::optional<LaunchSizes> launch = {};  ///< If it changes.
  /// By function and name: "int", "float", "float64 argument", "int array" or "float array".
  std::map<std::pair<std::string, std::string>, std::string> variables = {};

  std::string kernel = {};
  std::vector<std::pair<std::string, int>> sources = {};  ///< The kernel's, by file and first line; its own is first.
  double seconds_saved = 0;
  double speedup = 1;  ///< Of the kernel, on a GPU that it fills.
};

struct Verdict {
  std::vector<KernelReport> kernels;
  std::vector<Place> float64;
  std::vector<Advice> advice;  ///< The most saving first.
};

}  // namespace lanewise::inspector
