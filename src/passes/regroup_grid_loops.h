#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Makes neighbouring gangs take each step of a grid-stride loop together, so that they stream through memory instead
/// of each leaping a whole grid ahead. Needs `rematerialize` first.
void regroup_grid_loops(ir::Module& module);

}  // namespace lanewise::passes
