#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Counts from 0 through a window of fixed length, wherever that lies. All threads then take the same steps, the loop
/// can be unrolled, and its sums have bounds. Says whether it found any.
///
///     for j in range(max(i - 1, 0), i + 2):         for j_step in range(3):
///         f(a[j])                             =>        j = i - 1 + j_step
///                                                       if j >= 0: f(a[j])
///
/// A window that `max` or `min` cuts off must be short, and its threads must not cooperate. Needs the ranges of
/// `simplify`, and `simplify` after it.
bool rebase_loops(ir::Module& module);

}  // namespace lanewise::passes
