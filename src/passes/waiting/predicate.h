#pragma once

#include <cstdint>

#include "ir/module.h"

namespace lanewise::passes {

/// Which branches around barriers, and jumps past them, may stay as they are.
enum class Branching : uint8_t {
  Uniform,  ///< Those that all threads take alike.
  /// Nearly all of those, if `isolate_branches` follows. A kernel that has any counts as changed.
  Isolated,
  /// Only loops hold barriers, and one ends each of their rounds that would end in a branch. Otherwise PoCL may send
  /// all threads where the first one goes.
  None,
};

/// Makes all threads of a block reach each of the kernel's barriers and warp operations, with the same results as
/// before. A thread that has returned, left a loop or taken the other branch comes along, with its flag `active` down.
/// Says whether the kernel needed any of this.
///
///     if i >= n: return               active = i < n
///     s[t] = a[i]            =>       if active: s[t] = a[i]
///     barrier                         barrier
///     b[i] = s[0]                     if active: b[i] = s[0]
///
/// Values that all threads share are still computed by all, so most loops around a barrier need no vote.
///
/// Needs the functions that synchronise or raise inlined, `needs_resuming` false, and the variables split. Afterwards
/// there is no `Scope` or `Raise`.
bool predicate(ir::Module& module, Branching branching);

/// Whether the kernel has that flag.
bool is_predicated(const ir::Module& module);

}  // namespace lanewise::passes
