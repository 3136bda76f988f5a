#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Where a flat index has been divided into coordinates, and an offset puts those together again, uses the flat one.
/// Neighbouring threads are then seen to be neighbours in memory.
///
///     row = i // 28; column = i % 28
///     a[row * 28 + column]               =>      a[i]
///     b[row * 32 + column]                       b[i + 4 * (i // 28)]
///
/// The divisors must be constants, and what they divide not negative. Needs `lower_indexing` and the ranges of
/// `simplify`.
void rejoin_indices(ir::Module& module);

}  // namespace lanewise::passes
