#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Loads each element once where a thread reads it again with no store or synchronisation in between, and before a loop
/// where every iteration would read it. LLVM cannot, because each load has a guard.
///
///     while next[i] >= 0:               t = next[i]
///         i = next[i]           =>      while t >= 0: i = t; t = next[i]
///
/// No load is made that the thread would not have made, so a stray one is still reported. Needs `resolve_buffers`
/// first.
void reuse_loads(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
