// For PoCL, which runs the code between two barriers as a loop over the block's threads. If that code can end at more
// than one barrier, it may send all threads through the branches that the first one took.
#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Puts barriers between the branches that decide which barrier comes next and all code that threads may go through
/// differently. Such code then has one way in and one way out, and no optimiser joins branches across a barrier.
///
///     if t < n: s[t] = a[t]           if t < n: s[t] = a[t]
///                                     barrier
///     for k in range(m):              for k in range(m):
///       barrier                =>       barrier
///       if t < n: s[t] += 1             if t < n: s[t] += 1
///                                       barrier
///
/// Needs `converge` with `Branching::Isolated`, so that all threads reach the new barriers together.
void isolate_branches(ir::Module& module);

}  // namespace lanewise::passes
