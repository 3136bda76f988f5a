#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Lets threads wait for each other anywhere. If the kernel has a loop that polls, or a barrier or shuffle that threads
/// may not reach together, it becomes one loop in which each thread runs from where it last stopped to where it must
/// next wait. Needs device functions inlined.
void make_resumable(ir::Module& module);
/// Whether that would change the module.
bool needs_resuming(const ir::Module& module);

}  // namespace lanewise::passes
