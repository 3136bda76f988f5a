#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Replaces short counted loops with copies of their bodies. Says whether it found any.
///
///     for k in range(2): a[k] = 0      =>      k = 0; a[k] = 0; k = 1; a[k] = 0
///
/// It takes loops with constant bounds and no barrier or `while` inside, while the copies stay within a budget of code.
/// A `break` or a `continue` becomes a branch, unless threads may cooperate. A `while` that halves or doubles a
/// constant, as in a reduction, is taken too. Needs every access to name its buffer, and `simplify` after it to put the
/// constants in.
bool unroll_loops(ir::Module& module);

}  // namespace lanewise::passes
