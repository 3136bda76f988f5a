#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Gives the code that makes an index of a float a second version, for when that lies inside its axis. There it does
/// not wrap, is converted to 32 bits, and has `j + 1` for a neighbour.
///
///     j = int64(u)                       if 0 <= u < len(a): j = int64(int32(u)); f(a[j], a[j + 1])
///     f(a[j], a[j + 1])        =>        else: j = int64(u); f(a[j], a[j + 1])
///
/// Of a float that is only a part of an index, or is divided, it asks only that it be small. It copies a few small
/// pieces of a kernel whose threads do not cooperate. Needs the ranges of `simplify`, and `simplify` after it, or for
/// vectors `split_variables` and then `simplify`. Says whether it found any.
bool version_coordinates(ir::Module& module);

}  // namespace lanewise::passes
