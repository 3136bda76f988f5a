// Choosing what compiled code may assume about its launches.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/assumptions.h"
#include "runtime/arguments.h"

namespace lanewise::runtime {

/// What is true of one launch.
struct Facts {
  Dim3 grid;
  std::optional<Dim3> block;
  std::span<const uint64_t> words;  ///< Signed integers are extended, and strides count units.
  bool small_arrays, disjoint;
};

/// Assumptions in a form that is quick to test.
class Requirements {
 public:
  explicit Requirements(const ir::Assumptions& assumptions, std::span<const Scalar> word_types);

  bool are_met_by(const Facts& facts) const {
    if ((block_ && block_ != facts.block) || facts.grid.x > max_grid_x_) return false;
    if (int64_t{facts.grid.x} * facts.block.value_or(Dim3()).x > max_global_size_) return false;
    if ((small_arrays_ && !facts.small_arrays) || (disjoint_ && !facts.disjoint)) return false;
    for (const Range& range : ranges_) {
      if (facts.words[range.word] - range.low > range.width) return false;
    }
    return true;
  }

 private:
  struct Range {
    size_t word;
    uint64_t low, width;
  };

  std::optional<Dim3> block_;
  uint32_t max_grid_x_;
  int64_t max_global_size_;
  bool small_arrays_, disjoint_;
  std::vector<Range> ranges_;
};

/// The assumptions for a new variant that serves a launch with `facts`. They are the strongest that the compiler
/// profits from, but apart from the block's shape never stronger than the last of `earlier`. Each fact has only a few
/// tiers, so a kernel has few variants however it is launched.
ir::Assumptions choose_assumptions(const Facts& facts, std::span<const Scalar> word_types,
                                   std::span<const ArrayParameter> arrays, std::span<const ir::Assumptions> earlier);

/// Text that differs if the assumptions do.
std::string key_of(const ir::Assumptions& assumptions);

}  // namespace lanewise::runtime
