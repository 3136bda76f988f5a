#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Where both arms of a branch end by storing to the same element, stores once after it, which needs no mask.
///
///     if c: a[i] = x                 if c: t = x
///     else: a[i] = y        =>       else: t = y
///                                    a[i] = t
///
/// Valid if the store cannot stray, since a stray one must be reported at its own line, and if neither arm changes the
/// offset. Needs every access to name its buffer, and the ranges of `simplify`.
void merge_stores(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
