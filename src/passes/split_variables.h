#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Gives each group of assignments that reach a common read a variable of its own, so that an analysis with one answer
/// for each variable is not confused by a name that is reused.
void split_variables(ir::Module& module);

}  // namespace lanewise::passes
