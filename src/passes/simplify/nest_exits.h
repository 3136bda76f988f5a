#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Turns `continue`, and a `return` outside loops, into branches round what they skip. A gang then needs
/// no mask for the lanes that wait at the end, and a short remainder can become selects.
///
///     for k in range(n):                 for k in range(n):
///         if c: continue         =>          if not c: f(k)
///         f(k)
///
/// It leaves code in which threads may cooperate, since jumps decide where those meet again, and a function with very
/// many. Needs nothing inlined.
void nest_exits(ir::Module& module);

}  // namespace lanewise::passes
