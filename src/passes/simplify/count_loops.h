#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// C may take a signed counter not to overflow.
enum class SignedOverflow : uint8_t { Never, Wraps };

/// Turns a `While` that steps a variable towards a fixed bound into a `For`, which can be unrolled and have its guards
/// hoisted.
///
///     while lt(i, n):                 for k = range(i, n, 1):
///       f(i)                  =>        f(k)
///       i = add(i, 1)
///
/// Where the counter might wrap, or the step might have the wrong sign, the `While` stays as the other arm of a test
/// that the ranges of a launch usually decide. Says whether it found any.
bool count_loops(ir::Function& function, SignedOverflow overflow);
/// For counters that wrap. It finds more with the ranges of `simplify`, and needs `simplify` after it.
bool count_loops(ir::Module& module);

}  // namespace lanewise::passes
