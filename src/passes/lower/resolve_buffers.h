#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Makes every access name its buffer, with a branch for each candidate where threads choose among several.
///
///     p = a if c else b               p = 0 if c else 1
///     p[i] = x               =>       if p == 1: b[i] = x
///                                     else: a[i] = x
///
/// A variable that held a buffer now holds its number, and `PointsTo` gives the candidates. Needs nothing. Afterwards
/// `Buffer` values appear nowhere else, so each access has one address space and one set of bounds.
void resolve_buffers(ir::Module& module);

}  // namespace lanewise::passes
