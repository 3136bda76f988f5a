#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Replaces reads of the kernel's variables that are cheap functions of the thread's position and the inputs with those
/// functions, so that they need not be saved across barriers. Needs `split_variables` first.
void rematerialize(ir::Module& module);

}  // namespace lanewise::passes
