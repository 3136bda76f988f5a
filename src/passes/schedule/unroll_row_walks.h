#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Takes four steps at a time in a loop in which each thread walks along a row of its own, either way, so that
/// `group_loads` and `group_stores` find neighbours. Says whether it found any.
///
///     for k in range(n):                  for k in range(0, n - 3, 4):
///         f(a[i, k])             =>           f(a[i, k]); f(a[i, k + 1]); f(a[i, k + 2]); f(a[i, k + 3])
///                                         for k in range(n & ~3, n): f(a[i, k])
///
/// It takes small innermost loops that all lanes run equally often. Needs `reuse_loads` first.
bool unroll_row_walks(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
