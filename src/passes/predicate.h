#pragma once

#include <cstdint>

#include "ir/module.h"

namespace lanewise::passes {

/// Which branches around barriers, and jumps past them, may stay as they are.
enum class Branching : uint8_t {
  Uniform,  ///< Those that all threads take alike.
  None,     ///< Only loops hold barriers. Otherwise PoCL may send all threads where the first goes.
};

/// Makes all threads of a block reach each of the kernel's barriers and warp operations, with the same results as
/// before. A thread that has returned, left a loop or taken the other branch comes along, with its flag `active` down.
/// Afterwards there is no `Scope` or `Raise`. Says whether some thread would have missed one of those operations.
///
/// Needs the functions that synchronise or raise inlined, `needs_resuming` false, and the variables split.
bool predicate(ir::Module& module, Branching branching);

}  // namespace lanewise::passes
