#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Where each thread walks along a short row of its own again and again, copies the row to a local array first. The
/// local arrays of a gang are interleaved, so each gather becomes one load of a vector. Says whether it found any.
///
///     for c in range(n):                     for k in range(8): copy[k] = a[i, k]
///         for k in range(8):         =>      for c in range(n):
///             f(a[i, k], b[c, k])                for k in range(8): f(copy[k], b[c, k])
///
/// It takes only loads that the outer loop's first iteration is sure to make, and that nothing in that loop can change.
/// Needs `reuse_loads` first.
bool copy_rows(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
