#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Turns a `While` that steps a variable towards a fixed bound into a `For`, which can be unrolled and have its guards
/// hoisted.
///
///     while lt(i, n):                 for k = range(i, n, 1):
///       f(i)                  =>        f(k)
///       i = add(i, 1)
///
/// As in C, a signed counter is taken not to overflow. Where an unsigned one might wrap, or the step might have the
/// wrong sign, the `While` stays as the other arm of a test that the ranges of a launch usually decide. Needs that no
/// loop is inside a `Scope`.
void count_loops(ir::Function& function);

}  // namespace lanewise::passes
