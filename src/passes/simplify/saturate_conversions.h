#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Converts a float to 32 bits in place of 64 where the result is clamped or tested before it is used, as a coordinate
/// in an image is. Few processors convert vectors to 64 bits, and all that follows would be twice as wide.
///
///     i = int64(u)                           i = int64(int32(max(u, -2**31)))
///     if 0 <= i < 100: a[i] = 0      =>      if 0 <= i < 100: a[i] = 0
///
/// The new value is the old one held to the range of an int32, also for a NaN. That is valid if every use of it is
/// known to be within that range, or is a comparison with a value strictly inside it, or a `min` or `max` for which the
/// same holds. Needs the ranges of `simplify`, and `narrow_integers` after it.
void saturate_conversions(ir::Module& module);

}  // namespace lanewise::passes
