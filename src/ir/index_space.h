// How the work-items of a launch over a range lie on a grid of blocks. The front end and the launch must agree on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lanewise/types.h"

namespace lanewise::ir {

/// The last dimension lies along x, the one before it along y, and the first of three along z.
struct IndexSpace {
  /// What the kernel takes as its first parameter.
  enum class Item : uint8_t { None, Item, NdItem };

  int dimensions = 1;
  Item item = Item::None;
  /// Each work-item is a group by itself, so blocks may have any shape. Threads beyond the range return at once.
  /// Otherwise a block is a group.
  bool is_guarded = false;
  /// For sizes beyond CUDA's limits along y and z: all blocks lie along x, in C order, and a block's y runs over all
  /// dimensions but the last.
  bool is_folded = false;

  int axis_of(int dimension) const { return dimensions - 1 - dimension; }
  bool operator==(const IndexSpace&) const = default;
};

/// Such a kernel has one hidden argument after the user's. It is a tuple of the global sizes, which are None where the
/// grid tells them; a folded launch adds the numbers of blocks, and then a block's sizes.
Type hidden_type(const IndexSpace& space);
std::string hidden_name(const IndexSpace& space);

/// An argument whose type is None, since the kernel declares an array in shared memory in its place.
struct SharedArgument {
  DType element;
  std::vector<int64_t> shape;
  size_t position = 0;  ///< Among the arguments.
  bool operator==(const SharedArgument&) const = default;
};

/// Such as "Range(2)".
std::string to_string(const IndexSpace& space);

}  // namespace lanewise::ir
