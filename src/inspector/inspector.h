// Counts what each access and each branch in the source costs, over all launches of the process.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inspector/remedies.h"
#include "instrument/session.h"

namespace lanewise::inspector {

struct Place {
  std::string file;
  uint32_t line, column;
  std::string text;
  auto operator<=>(const Place&) const = default;
};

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

struct KernelRuns {
  std::string name;
  uint64_t launches = 0, blocks = 0, blocks_counted = 0;
};

struct Profile {
  std::vector<AccessCost> accesses;  ///< The furthest from their ideal first.
  std::vector<BranchUse> branches;
  std::vector<Place> float64;
  std::vector<Place> problems;  ///< Where threads went wrong, so that work is missing from the counts. `text` says how.
  std::vector<KernelRuns> kernels;
  std::vector<ir::Source> sources;
};

class Inspector {
 public:
  /// Counts at most `sample` blocks of each launch, spread over its grid. All of them run.
  Inspector(std::optional<uint64_t> sample, instrument::Progress progress);

  void stop() { session_.reset(); }
  Profile profile() const;

 private:
  class Counter;
  std::shared_ptr<Counter> counter_;
  std::optional<instrument::Session> session_;
};

}  // namespace lanewise::inspector
