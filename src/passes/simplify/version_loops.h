#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Gives a loop that starts from loaded indices a second version, for when those are small and not negative. There its
/// indices do not wrap, and 32 bits hold them. Says whether it has made any.
///
///     low = starts[i] + 1                  if 0 <= low < 2**29:
///     while low < end:            =>           low_2 = low
///         f(a[low]); low *= 2                  while low_2 < end: f(a[low_2]); low_2 *= 2
///                                          else: (as before)
///
/// It tries `simplify` on all that might gain, and copies only those that do. They are small inner loops whose threads
/// do not cooperate. Needs `lower_indexing` and the ranges of `simplify`, which it keeps up.
bool version_loops(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
