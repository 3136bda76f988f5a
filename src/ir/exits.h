// Turning jumps into branches.
#pragma once

#include "ir/module.h"

namespace lanewise::ir {

/// Whether it holds a `break` or a `continue` of the loop around it.
bool may_end_iteration(const Statement& statement);

/// Leaves `function` with one `Return`, at its end, so that its body can take the place of a call.
///
///     if c: return 1                  if c: result = 1
///     f(x)                    =>      else: f(x); result = 2
///     return 2                        return result
///
/// Where the rest cannot move into the other arm of a branch, it is skipped by a flag. Needs nothing inlined.
void remove_returns(Function& function);

/// The same for the breaks in the `body` of a loop that never goes round, which is then not needed.
void remove_breaks(Function& function, Block& body);
/// The same for the `continue`s in the `body` of any loop.
void remove_continues(Function& function, Block& body);

}  // namespace lanewise::ir
