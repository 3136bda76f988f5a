#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Assigns each variable its first value explicitly, where that may be read.
///
///     if c: x = 1                 x = 0
///     a[0] = x           =>       if c: x = 1
///                                 a[0] = x
///
/// An input that the kernel assigns arrives in a new variable, and is copied from there.
///
/// Needs `resolve_buffers` first, since there is no constant buffer. Afterwards only parameters and inputs are live on
/// entry, and no input is assigned, so a code generator can read inputs straight from the launch's arguments.
void initialize_variables(ir::Module& module);

}  // namespace lanewise::passes
