#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Takes from device functions, and from their calls, the parameters that they do not read: mostly parts of arrays.
void remove_unused_parameters(ir::Module& module);

}  // namespace lanewise::passes
