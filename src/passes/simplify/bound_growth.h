#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Whether a local array that is read before it is written may upset nothing but the values that come from it.
enum class Garbage : uint8_t { Harmless, MustBeCleared };

/// Gives ranges to integers that feed each other through loops and local arrays, as the cells of dynamic programming
/// do. `simplify` follows neither an array's contents nor a cycle of several variables. Says whether it found any.
///
///     for q in range(24):                                       for q in range(24):
///         row[q + 1] = min(row[q] + 1, row[q + 1] + 1)    =>        row[q + 1] = min(row[q]{-48..48} + 1, ...)
///
/// If each assignment gives at most a small constant more than one of these cells already holds, then the largest of
/// them grows by no more than the sum of those constants over all the assignments that run.
///
/// It looks only at the kernel itself. Needs the ranges of `simplify`, and `simplify` after it, so that
/// `narrow_integers` can profit.
bool bound_growth(ir::Module& module, Garbage garbage);

}  // namespace lanewise::passes
