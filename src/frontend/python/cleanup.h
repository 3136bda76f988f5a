// Removes what lowering leaves behind.
#pragma once

#include "ir/module.h"

namespace lanewise::frontend {

/// Turns `t = f(); x = t` into `x = f()`, and drops the results of operations that nothing reads.
void remove_needless_temporaries(ir::Function& function);

/// Drops the functions and buffers that only abandoned passes used, and renumbers the rest.
void remove_unused(ir::Module& module);

}  // namespace lanewise::frontend
