#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Replaces each `Element` with arithmetic on its indices, extents and strides.
///
///     a[i, j]      =>      a[wrap(i, rows) * stride0 + wrap(j, columns) * stride1]
///
/// An unsigned index cannot be negative, so it gets no `wrap`. With `within_int32`, takes for granted that every index
/// and offset fits in 32 bits, which suits a target where a stray access has no defined result.
///
/// Needs nothing. Afterwards there is no `Element`, so tools that check each axis must come first.
void lower_indexing(ir::Module& module, bool within_int32);

}  // namespace lanewise::passes
