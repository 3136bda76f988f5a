#pragma once

#include "ir/forward.h"

namespace lanewise::analysis {

/// Throws `CompileError` if a store or an atomic may go to constant memory, whichever way the buffer gets there.
void check_constant_memory(const ir::Module& module);

}  // namespace lanewise::analysis
