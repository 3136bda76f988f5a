#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Where a loop only adds small terms to a number that may be large, adds them up from zero, for which 32 bits will do.
/// Says whether it found any.
///
///     total = bias[c]                       total = bias[c]; part = 0
///     for k in range(9):           =>       for k in range(9): part += a[k] * b[k]
///         total += a[k] * b[k]              total += part
///
/// Needs the ranges of `simplify`, and `simplify` after it.
bool split_sums(ir::Module& module);

}  // namespace lanewise::passes
