#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Gives the code after an index that comes from a float a second version, for when that lies inside its axis. There it
/// does not wrap, fits in 32 bits, and has `j + 1` for a neighbour.
///
///     j = int(u)                         j = int(u)
///     f(a[j], a[j + 1])        =>        if 0 <= j < len(a): f(a[j], a[j + 1])
///                                        else: f(a[j], a[j + 1])
///
/// It copies one small piece of a kernel whose threads do not cooperate. Needs the ranges of `simplify`, and
/// `split_variables` and `simplify` after it.
void version_coordinates(ir::Module& module);

}  // namespace lanewise::passes
