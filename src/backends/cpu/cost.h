#pragma once

#include "ir/forward.h"

namespace lanewise::cpu {

/// An upper bound on the operations that one thread of the kernel performs. Infinite if the IR shows none.
double max_operations(const ir::Module& module);

}  // namespace lanewise::cpu
