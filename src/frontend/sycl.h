// What a SYCL launch tells the front end besides its arguments' types, and what it learns in return.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/forward.h"
#include "ir/index_space.h"

namespace lanewise::frontend {

/// An argument that stands for shared memory. Its type is None, and the kernel declares the array in its place.
struct LocalAccessor {
  DType element;
  std::vector<int64_t> shape;
  size_t position = 0;  ///< Among the arguments.
  bool operator==(const LocalAccessor&) const = default;
};

struct SyclLaunch {
  ir::IndexSpace space;
  std::vector<LocalAccessor> accessors = {};
  bool operator==(const SyclLaunch&) const = default;
};

/// What a kernel was typed for. Absent unless it is a SYCL kernel.
std::optional<SyclLaunch> sycl_launch_of(const ir::Module& module);

/// What a kernel asks of its index space.
struct SyclUse {
  int dimensions = 1;        ///< The fewest that have all those which it names.
  bool sees_groups = false;  ///< It asks about its work-group, or waits for it.
};

}  // namespace lanewise::frontend
