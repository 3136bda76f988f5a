#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Does what `copy_rows` does for a row that is read in any order, in part, or under conditions, so long as all lanes
/// read the same column. Says whether it found any.
///
///     for r in range(8):                     for k in range(8): copy[k] = a[i, k]
///         for k in range(r):         =>      for r in range(8):
///             f(a[i, k])                         for k in range(r): f(copy[k])
///
/// A thread may then load what it would not have, so ranges must show that the whole row is inside an array of a fixed
/// size, which the kernel does not write. Needs `reuse_loads` first.
bool copy_ranges(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
