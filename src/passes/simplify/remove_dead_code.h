#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Removes assignments and results that nothing needs, and the branches and counted loops that this leaves empty.
///
///     for k in range(n): sum += k
///     old = atomic_add(a[0], 1)          =>      atomic_add(a[0], 1)
///
/// A variable is needed if a statement other than an assignment reads it, or the assignment of a needed one does, so a
/// variable that only feeds itself goes too. A `While` stays, since it may never end.
///
/// Needs nothing. It has one answer for each variable, so it finds more after `split_variables`.
void remove_dead_code(ir::Module& module);
void remove_dead_code(ir::Function& function);

}  // namespace lanewise::passes
