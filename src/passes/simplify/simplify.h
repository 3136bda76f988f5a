#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Finds the range of every integer, from the assumptions and the conditions that lead to it, and simplifies with them:
/// constants, branches that are never taken, indices that never wrap, divisions of positive numbers.
///
///     if i >= 0:                          if i >= 0:
///         a[wrap(i, n)] = i // 3    =>        a[i] = quotient(i, 3)
///         if i < 0: f()
///
/// This is abstract interpretation over intervals. A loop is run again, with `Widening`, until the ranges at its head
/// hold at its end too. A node's range holds only in the threads that evaluate it where it stands, so a pass that moves
/// it past a condition must weaken the range. Loads stay even where their values do not matter, so strays are still
/// seen.
///
/// Floats have ranges too, outside the loops that change them. Those only bound the integers that are made of them.
///
/// Needs nothing, and sees more after `lower_indexing`. Afterwards every integer node has its range.
void simplify(ir::Module& module, const ir::Assumptions& assumptions);

/// The values that one word of the inputs can have.
ir::Interval input_range(const ir::Module& module, const ir::Assumptions& assumptions, size_t word);

}  // namespace lanewise::passes
