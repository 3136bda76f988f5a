// A literal makes `x * 2`, `x < 0.9` or `best = 0.0` float64, which halves the lanes of a vector, and is slow on most
// GPUs. These compute in float32 where that gives the same bits.
#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// For a comparison, or a conversion to float32, whose operands have been reduced already.
ir::Expr avoid_float64(const ir::Expr& value);

/// Makes float32 of each float64 variable that only ever holds the values of one. Says whether it found any.
///
///     best: float64 = 0.0                              best: float32 = 0.0
///     best = max(best, float64(a[k]))          =>      best = max(best, a[k])
///
/// Needs the ranges of `simplify`, and `simplify` after it. The parts of `Function::locals` keep their old types.
bool narrow_floats(ir::Module& module);

}  // namespace lanewise::passes
