// What is known about the distance between two buffers.
#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// The `Distance` between two buffers, as a constant unless it depends on the launch.
ir::Expr distance_between(const ir::Module& module, ir::BufferId from, ir::BufferId to, bool disjoint);

/// Makes a constant of each `Distance` that is the same for all the buffers which its operands may hold. `simplify`
/// then removes the code that serves arrays which overlap.
///
///     distance(tile, a)      =>      kFarApart
///
/// Two arguments are far apart if the launch's arrays are disjoint, because the kernel writes the first.
void resolve_distances(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
