#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Brings loads of neighbouring elements together, lowest first, where the lanes of a gang would each go to a place of
/// their own. The vectoriser then loads one piece for each lane and transposes them, where it would gather each.
///
///     y = p[3 * j + 1]                  s = p[3 * j]; t = p[3 * j + 1]
///     f(y)                     =>       y = t; f(y)
///     x = p[3 * j]                      x = s
///
/// A load moves up only past statements that every thread gets through, and that change neither its offset nor its
/// array. Needs `reuse_loads` first, which gives each load a statement.
void group_loads(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
