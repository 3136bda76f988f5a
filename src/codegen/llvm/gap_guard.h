// Keeps accesses to a strided view out of the gaps between its rows and elements. See `support/gaps.h`.
#pragma once

#include <vector>

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// Positions count the access's units from the array's lowest byte. The answers mean something only for positions
/// within the array's bounds.
class GapGuard {
 public:
  /// `count` further positions, each `step` from the one before.
  struct Walk {
    Value *step, *count;
  };

  GapGuard() = default;
  /// Adds to `info` what the slow path needs in order to guard the same gaps.
  GapGuard(Context& context, ir::BufferId buffer, AccessInfo& info);

  /// False for dense arrays, which cost nothing.
  bool is_needed() const { return !levels_.empty(); }

  /// Whether the ranges in `offset` show that an access within the bounds is clear, as those of `i * 512 + j` do if
  /// rows are 512 apart and `j` stays below their length. `lowest` is the offset of position 0.
  bool is_proved_clear(Builder& b, const ir::Expr& offset, Value* lowest) const;
  /// Whether every position that the `walks` together reach from `start` is clear. It is false too if a walk goes on
  /// from one row to the next in the middle, even though it lands well.
  Value* is_clear(Builder& b, Value* start, llvm::SmallVector<Walk, 2> walks) const;
  /// A comparison that holds in those lanes of the vector `positions` that are in a gap.
  Value* lanes_in_gaps(Builder& b, Value* positions) const;

 private:
  /// An access is clear if its position, modulo `period`, is at most `last`.
  struct Level {
    Value *period, *last;
    Value* reciprocal = nullptr;  ///< 2**64 / period, rounded up, unless the period is a constant.
  };

  std::vector<Level> levels_;
  bool fits_32_bits_ = false;
};

}  // namespace lanewise::cpu
