#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Gives a kernel that clamps, wraps or tests its neighbours' indices a second version, for gangs that are away from
/// the edges. There `simplify` removes all that, and the neighbours are runs. Says whether it has made one.
///
///     if x < 100:                          if in_whole_gang(1 <= x <= 98):
///         f(a[max(x - 1, 0)],      =>          if x{1..98} < 100: f(a[max(x{1..98} - 1, 0)], a[(x{1..98} + 1) % 100])
///           a[(x + 1) % 100])              else: (as before)
///
/// The margin is the most by which such an index can pass its limit, so the sizes must be constants. It copies only a
/// small kernel whose threads do not cooperate. Needs `inline_calls`, `rematerialize` and the ranges of `simplify`, and
/// `split_variables` and `simplify` after it.
bool version_interior(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
