#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Leaves `function` with one `Return`, at its end, so that its body can take the place of a call.
///
///     if c: return 1                  if c: result = 1
///     f(x)                    =>      else: f(x); result = 2
///     return 2                        return result
///
/// Where the rest cannot move into the other arm of a branch, it is skipped by a flag. Needs nothing inlined.
void remove_returns(ir::Function& function);

/// The same for the breaks in the `body` of a loop that never goes round, which is then not needed.
void remove_breaks(ir::Function& function, ir::Block& body);

}  // namespace lanewise::passes
