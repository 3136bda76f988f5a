// The global arrays that a kernel only adds to, with atomics whose results it drops. Nothing in the kernel can tell
// when those sums are made. Nor can the host or another kernel: one that polls or has a fence has no such arrays, and a
// GPU's relaxed atomics arrive when they will.
#pragma once

#include <map>

#include "ir/assumptions.h"
#include "ir/forward.h"

namespace lanewise::analysis {

/// With the type of their terms, of 4 or 8 bytes.
std::map<ir::BufferId, Scalar> summed_arrays(const ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::analysis
