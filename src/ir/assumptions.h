#pragma once

#include <optional>
#include <vector>

#include "ir/interval.h"
#include "lanewise/types.h"

namespace lanewise::ir {

/// What one compiled variant of a kernel may take for granted. The runtime uses a variant only for launches that meet
/// them. The defaults hold for every launch.
struct Assumptions {
  std::optional<Dim3> block;
  Dim3 max_grid = {0x7FFFFFFF, 65535, 65535};
  /// A bound on `gridDim * blockDim` along each axis.
  int64_t max_global_size = int64_t{1} << 41;
  /// The range of each word of `Module::inputs`, read only for integers and bools. Empty: the ranges of their types.
  std::vector<Interval> inputs;
  /// Every byte of every array argument lies less than 2**31 of its units from the array's first element.
  bool small_arrays = false;
  /// No array argument that the kernel writes overlaps another.
  bool disjoint = false;
  /// No array argument has gaps that an index past the end of an axis could reach: see `support/gaps.h`.
  bool gapless = false;

  bool operator==(const Assumptions&) const = default;
};

}  // namespace lanewise::ir
