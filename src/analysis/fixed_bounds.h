#pragma once

#include <optional>
#include <vector>

#include "ir/access.h"
#include "ir/assumptions.h"

namespace lanewise::analysis {

/// The bounds of the buffers that have the same size in every launch.
class FixedBounds {
 public:
  FixedBounds(const ir::Module& module, const ir::Assumptions& assumptions);

  /// The offsets of the buffer's bytes from its first element.
  const std::optional<ir::Interval>& bytes(ir::BufferId buffer) const { return bytes_[buffer]; }
  /// Whether the threads that make this access are sure to stay inside. It must name its buffer.
  bool contain(const ir::Access& access) const;
  /// Whether every array argument has such bounds.
  bool are_all_fixed() const { return are_all_fixed_; }

 private:
  bool are_all_fixed_ = true;
  std::vector<std::optional<ir::Interval>> bytes_;
};

}  // namespace lanewise::analysis
