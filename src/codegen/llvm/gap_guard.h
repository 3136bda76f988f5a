// Keeps accesses to a strided view out of the gaps between its rows and elements. See `support/gaps.h`.
#pragma once

#include <vector>

#include "codegen/llvm/context.h"
#include "codegen/llvm/index_guard.h"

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
  GapGuard(Context& context, const ir::Access& access, const Mask& active, AccessInfo& info);

  /// False for dense arrays, which cost nothing.
  bool is_needed() const { return !levels_.empty() || found_ != nullptr; }
  /// Where these hold, the dearer tests below are not needed.
  const std::optional<IndexGuard>& indices() const { return indices_; }

  /// Whether the ranges in `offset` show that an access within the bounds is clear, as those of `i * 512 + j` do if
  /// rows are 512 apart and `j` stays below their length. `lowest` is the offset of position 0.
  bool is_proved_clear(Builder& b, const ir::Expr& offset, Value* lowest) const;
  /// Whether every position that the `walks` together reach from `start` is clear. It is false too if a walk goes on
  /// from one row to the next in the middle, even though it lands well.
  Value* is_clear(Builder& b, Value* start, llvm::SmallVector<Walk, 2> walks) const;
  /// A comparison that holds in those lanes of the vector `positions` that are in a gap.
  Value* lanes_in_gaps(Builder& b, Value* positions) const;

 private:
  /// An access is clear if its position, modulo `period`, is at most `last`. That is negative if the access is
  /// to more elements than lie side by side.
  struct Level {
    Value *period, *last;
    Value* reciprocal = nullptr;  ///< 2**64 / period, rounded up, unless the period is a constant.
    Value* inverse = nullptr;     ///< Likewise 1 / period, as a double.
  };

  Level level_of(Builder& b, Value* period, Value* filled) const;
  std::vector<Level> ask_for_levels(Builder& b) const;
  std::vector<Level> levels(Builder& b) const;

  std::vector<Level> levels_;
  /// Where the indices are tested, the host is asked only when that test first fails, and its answers are kept here.
  llvm::AllocaInst* found_ = nullptr;
  std::optional<IndexGuard> indices_;
  Value* cursor_ = nullptr;
  AccessInfo info_ = {};
  int level_count_ = 0;
  bool fits_32_bits_ = false;
};

}  // namespace lanewise::cpu
