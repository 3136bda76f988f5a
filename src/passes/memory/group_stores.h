#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Delays stores to neighbouring elements, such as the parts of a complex number or of a short row, until they stand
/// together. The vectoriser then interleaves their values and stores whole vectors, where it would scatter each.
///
///     a[2 * i] = x                      s = x
///     y = f(x)                =>        y = f(x); t = y
///     a[2 * i + 1] = y                  a[2 * i] = s; a[2 * i + 1] = t
///
/// Valid while nothing between may read or write the delayed elements, changes their offset or synchronises. Needs
/// every access to name its buffer, and the ranges of `simplify` to see that an offset does not wrap.
void group_stores(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
