#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Loads an element before a loop that may want it in any iteration, even if only under a condition. Says whether it
/// found any.
///
///     for j in range(n):                     t = x[min(max(i, 0), 99)]
///         if j != i: f(x[i]{0..99})    =>    for j in range(n):
///                                                if j != i: f(t)
///
/// A thread may then load what it would not have, so ranges must show that the element is inside an array of a fixed
/// size, which the kernel does not write. Those ranges may hold only under the condition, hence the bounds, which
/// `simplify` mostly removes. Needs `lower_indexing` and the ranges of `simplify`.
bool hoist_loads(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
