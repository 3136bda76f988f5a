#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Assigns each variable its first value explicitly, where that may be read. Afterwards only parameters and inputs are
/// live on entry, and no input is assigned.
void initialize_variables(ir::Module& module);

}  // namespace lanewise::passes
