#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Keeps an element that a thread stores, and soon uses again, in a variable until its last use.
///
///     a[i] = x                           t = x
///     if a[i] > 1: a[i] = 1      =>      if t > 1: t = 1
///                                        a[i] = t
///
/// Ranges must show that the element is inside its array. What lies between must not synchronise, jump away or reach
/// the element by another offset. Needs `resolve_buffers`, `mark_polling_loops` and the ranges of `simplify`.
void hold_stores(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
