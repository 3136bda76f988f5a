// Which block of a launch was running at each time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "checker/shadow.h"

namespace lanewise::checker {

/// Blocks that follow each other and take equally long share one entry.
class Turns {
 public:
  void begin(Clock clock, uint64_t block) {
    if (!runs_.empty()) {
      Run& last = runs_.back();
      if (last.count == 1) last.duration = clock - last.begin;
      if (block == last.block + last.count && clock == last.begin + last.count * last.duration) {
        ++last.count;
        return;
      }
    }
    runs_.push_back({clock, block});
  }

  /// For a launch in which each block counts as one tick.
  void cover(Period period) { runs_.push_back({period.begin, 0, period.end - period.begin}); }

  /// `clock` is not before the first turn.
  uint64_t block_at(Clock clock) const {
    const Run& run =
        *std::prev(std::partition_point(runs_.begin(), runs_.end(), [&](const Run& r) { return r.begin <= clock; }));
    return run.block + std::min((clock - run.begin) / run.duration, run.count - 1);
  }

 private:
  struct Run {
    Clock begin;
    uint64_t block;
    uint64_t count = 1;
    Clock duration = 1;
  };
  std::vector<Run> runs_;
};

}  // namespace lanewise::checker
