#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Makes all threads of a block reach each of the kernel's barriers and warp operations, with the same results as
/// before. A thread that has returned, left a loop or taken the other branch comes along, with its flag `active` down.
/// Afterwards there is no `Scope` or `Raise`. Says whether some thread would have missed one of those operations.
///
/// Needs the functions that synchronise or raise inlined, `needs_resuming` false, and the variables split.
bool predicate(ir::Module& module);

}  // namespace lanewise::passes
