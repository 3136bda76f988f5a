#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Where each arm of a branch loads an element and then only does a little arithmetic, chooses between the two loads
/// first. What is left of the branch needs no jump, and the code generator can often make the two loads one.
///
///     if c: t = left[i]; i = t                 e = left[i] if c else right[i]
///     else: u = right[i]; i = u + 1     =>     if c: t = e; i = t
///                                              else: u = e; i = u + 1
///
/// Each thread still makes the one load that it made before, from the same site. Needs `reuse_loads`, which gives each
/// load a statement of its own.
void join_branch_loads(ir::Module& module);

}  // namespace lanewise::passes
