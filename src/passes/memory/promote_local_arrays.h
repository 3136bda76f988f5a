#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Turns each local array that is only indexed by constants into variables, which can live in registers.
///
///     v[0] = x; v[1] = y; a[i] = v[0] + v[1]      =>      v0 = x; v1 = y; a[i] = v0 + v1
///
/// Valid if every access is the kernel's own, lies inside the array, and moves one whole element of its declared type.
/// Needs `resolve_buffers` first, and is best after `unroll_loops` and `simplify` have made indices constant.
void promote_local_arrays(ir::Module& module);

}  // namespace lanewise::passes
