// From a launch over a range, which counts work-items, to a grid of blocks. Each function throws `LaunchError`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/index_space.h"
#include "runtime/kernel/validation.h"

namespace lanewise::runtime {

/// Sizes are in the user's order, and 1 beyond `dimensions`.
struct Range {
  int dimensions = 1;
  Sizes global = {1, 1, 1};
  std::optional<Sizes> local = {};  ///< Absent if the choice is ours.
};

/// A range, laid on a grid.
struct Tiling {
  ir::IndexSpace space;
  LaunchShape shape;
  /// What the hidden argument may hold: the global sizes, the numbers of blocks and a block's sizes.
  std::array<Sizes, 3> sizes;

  void add_hidden_argument(Arguments& arguments) const;
};

/// With no local size, each work-item is a group by itself, and blocks are full whatever the range's size.
Tiling tile(const Range& range, ir::IndexSpace::Item item);

/// The local size for a kernel that can tell its groups apart, or absent if groups of one work-item serve it best.
/// Those cannot have shared memory, since they share a block.
std::optional<Sizes> choose_local_size(const Range& range, bool needs_own_blocks);

}  // namespace lanewise::runtime
