#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Keeps an element that a counted loop keeps updating or overwriting in a variable, and stores it once after the loop.
///
///     for k in range(n):                    if 0 < n:
///         c[i] += f(k)             =>           t = c[i]
///                                               for k in range(n): t += f(k)
///                                               c[i] = t
///
/// A thread that would not have touched the element still does not: under a condition, the first update loads it and
/// sets a flag for the store. A stray load gives 0, so unless ranges show that the element is inside its array, its
/// value must go nowhere but back into it. The loop must not synchronise, nor reach the element by another offset.
///
/// Needs `resolve_buffers`, `mark_polling_loops` and the ranges of `simplify`.
void hold_accumulators(ir::Module& module, const ir::Assumptions& assumptions);

/// For a GPU, which reports no stray access, and whose compiler holds an element by itself only if every iteration
/// updates it. Takes the others, in the kernel's arrays. Needs `lower_indexing` and the ranges of `simplify`.
void hold_conditional_sums(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
