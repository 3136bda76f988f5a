#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Where both arms of a branch end by storing to the same elements, stores each once after it, which needs no mask.
///
///     if c: a[i] = x                 if c: t = x
///     else: a[i] = y        =>       else: t = y
///                                    a[i] = t
///
/// A store that may stray must be reported at its own line, so the last line is then `if c: a[i] = t else: a[i] = t`.
/// The code generator looks at `c` only once the guard has failed.
///
/// Valid if neither arm changes the offset. Needs every access to name its buffer, and the ranges of `simplify`.
void merge_stores(ir::Module& module, const ir::Assumptions& assumptions);
/// The same for a back end that reports no strays. Its accesses need not name their buffers.
void merge_unguarded_stores(ir::Module& module);

}  // namespace lanewise::passes
