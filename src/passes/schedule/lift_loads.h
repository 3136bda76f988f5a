#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Where a short branch in a loop only computes, with elements that all lanes share, loads those before it. Its arms
/// can then be blended, with no jump that depends on whether some lane takes them. Says whether it found any.
///
///     if x > a[k]:                            t = a[clamp(k + 1)]
///         if y > a[k + 1]: n += 1     =>      if x > a[k]:
///                                                 if y > t: n += 1
///
/// Ranges must show that the elements are inside their arrays. Needs all of `prepare_for_cpu`.
bool lift_loads(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
