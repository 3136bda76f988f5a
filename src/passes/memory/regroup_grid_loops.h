#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Makes neighbouring gangs take each step of a grid-stride loop together, so that they stream through memory instead
/// of each leaping a whole grid ahead.
///
///     for i in range(5 + grid(1), n, gridsize(1)):      for base in range(5, n, gridsize(1)):
///         body(i)                                 =>        regroup
///                                                           i = grid(1) + base
///                                                           if i < n: body(i)
///
/// `Regroup` is a barrier that the source does not have. Nobody can tell while all threads of the block come to it
/// without waiting for each other; where they may wait, `make_resumable` takes it out again, and the loop is still
/// right.
///
/// Needs `rematerialize` first.
void regroup_grid_loops(ir::Module& module);

}  // namespace lanewise::passes
