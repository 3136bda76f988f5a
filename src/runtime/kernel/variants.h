// Choosing what compiled code may assume about its launches.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/assumptions.h"
#include "runtime/backend.h"
#include "runtime/kernel/arguments.h"

namespace lanewise::runtime {

/// What is true of one launch.
struct Facts {
  Dim3 grid;
  std::optional<Dim3> block;
  std::span<const uint64_t> words;  ///< Signed integers are extended, and strides count units.
  bool small_arrays, disjoint;
  int64_t largest_array_bytes = 0;
  bool gapless = true;

  ir::Wide threads() const { return ir::Wide{grid.count()} * block.value_or(Dim3()).count(); }
  /// Whether it may well run for long enough to repay a compilation of its own, if each thread takes so many `steps`.
  bool is_large(int64_t steps) const {
    return largest_array_bytes >= 1 << 18 || threads() >= 1 << 14 ||
           (threads() >= 1 << 10 && threads() * steps >= 1 << 20);
  }
};

/// How many variants of a kernel, on one device, may be tailored to the sizes of a launch.
inline size_t most_tailored(TailoredTo fixed) { return fixed == TailoredTo::Launch ? 4 : 2; }

/// Assumptions in a form that is quick to test.
class Requirements {
 public:
  explicit Requirements(const ir::Assumptions& assumptions, std::span<const Scalar> word_types);

  bool are_met_by(const Facts& facts) const {
    if (block_ && block_ != facts.block) return false;
    if (facts.grid.x > max_grid_.x || facts.grid.y > max_grid_.y || facts.grid.z > max_grid_.z) return false;
    if (int64_t{facts.grid.x} * facts.block.value_or(Dim3()).x > max_global_size_) return false;
    if ((small_arrays_ && !facts.small_arrays) || (disjoint_ && !facts.disjoint)) return false;
    if (gapless_ && !facts.gapless) return false;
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
  Dim3 max_grid_;
  int64_t max_global_size_;
  bool small_arrays_, disjoint_, gapless_;
  std::vector<Range> ranges_;
};

/// The assumptions for a new variant that serves a launch with `facts`. They are the strongest that the compiler
/// profits from, but apart from the block's shape never stronger than the last of `earlier`. Each fact has only a few
/// tiers, so a kernel has few variants however it is launched. One that `fills_tables`, as in dynamic
/// programming, has two more: the lengths of its loops bound its cells, which can then be 32 bits wide.
ir::Assumptions choose_assumptions(const Facts& facts, std::span<const Scalar> word_types,
                                   std::span<const ArrayParameter> arrays, std::span<const ir::Assumptions> earlier,
                                   bool fills_tables = false);

/// The assumptions for a variant that is tailored to the launch with `facts`: its extents and strides, and the integers
/// that may be sizes. An integer that has changed since one of the `earlier` tailored variants, while the arrays'
/// shapes have not, is a step or a seed, and stays free.
ir::Assumptions tailor_assumptions(TailoredTo fixed, const Facts& facts, std::span<const Scalar> word_types,
                                   std::span<const ArrayParameter> arrays, std::span<const ir::Assumptions> earlier);

/// Text that differs if the assumptions do.
std::string key_of(const ir::Assumptions& assumptions);

}  // namespace lanewise::runtime
