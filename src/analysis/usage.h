// What a kernel does, as far as a launch or a code generator must know beforehand.
#pragma once

#include <vector>

#include "ir/forward.h"

namespace lanewise::analysis {

/// The buffers that each `Buffer` variable may hold.
class PointsTo {
 public:
  explicit PointsTo(const ir::Module& module);

  /// The buffers, in increasing order, that `value` may name in `function`.
  std::vector<ir::BufferId> of(ir::FunctionId function, const ir::Expr& value) const;

 private:
  std::vector<std::vector<std::vector<ir::BufferId>>> variables_;
};

struct BufferUsage {
  bool read = false;
  bool written = false;  ///< An atomic both reads and writes.
  bool atomic = false;
  ir::SiteId write_site = 0;  ///< The first write, if there is one.
};

struct Usage {
  std::vector<BufferUsage> buffers;  ///< One for each of the module's.
  int64_t static_shared_bytes = 0;   ///< With the padding that alignment needs.
  bool block_barrier = false;
  bool grid_barrier = false;
  bool warp = false;
  bool atomic = false, global_atomic = false;
  bool fence = false;
  bool prints = false;
  bool raises = false;
  bool hooks = false;  ///< Of either kind.
  bool awaits = false;
  bool taps = false;
  bool yields = false;
  bool pauses = false;
};

Usage usage_of(const ir::Module& module);

}  // namespace lanewise::analysis
