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
/// A block's few strides through a table, `range(threadIdx.x, 1000, 256)`, are such a window, and the length of a slice
/// that is one becomes a constant. A window that is cut off must be short, and its threads must not cooperate. Needs
/// the ranges of `simplify`, and `simplify` after it.
bool rebase_loops(ir::Module& module);

}  // namespace lanewise::passes
