#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Removes assignments and results that nothing needs, and the branches and counted loops that this leaves empty.
void remove_dead_code(ir::Module& module);

}  // namespace lanewise::passes
