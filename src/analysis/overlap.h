#pragma once

#include "ir/module.h"

namespace lanewise::analysis {

/// Whether a write to one buffer may change the other. `disjoint` is that of `ir::Assumptions`.
inline bool may_overlap(const ir::Module& module, bool disjoint, ir::BufferId a, ir::BufferId b) {
  return a == b || (!disjoint && module.buffers[a].space == Space::Global && module.buffers[b].space == Space::Global);
}

}  // namespace lanewise::analysis
