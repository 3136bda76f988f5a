#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Turns each local array that is only indexed by constants into variables. Needs `resolve_buffers` first.
void promote_local_arrays(ir::Module& module);

}  // namespace lanewise::passes
