#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Hands what a counted loop stores to its next iteration in a variable, where that would load it again.
///
///     for t in range(n):                    if 0 < n:
///         x = a[i, t]              =>           c = a[i, 0]
///         a[i, t + 1] = f(x)                    for t in range(n): x = c; c = f(x); a[i, t + 1] = c
///
/// Ranges must show that the store is inside its array: a stray one is dropped, and the load would give 0.
///
/// Needs `reuse_loads`, which gives each load a statement, and the ranges of `simplify`.
void carry_stores(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
