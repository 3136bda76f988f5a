#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// The statements that do what `loop` does, with a `While`.
ir::Block as_while(ir::Function& function, ir::For loop, ir::Span span);

/// Rewrites each `For` whose direction is unknown, or whose counter could overflow on its last step, with `as_while`.
///
///     for i in range(a, b, s): f(i)      =>      left = iterations(a, b, s); i = a - s
///                                                while left: left -= 1; i += s; f(i)
///
/// The count is a uint64, which holds that of any loop. The step comes first so that `continue` needs no change.
///
/// Is best after `simplify`, whose ranges show most loops to be regular. Afterwards a code generator can run every
/// `For` with one addition and one comparison.
void lower_irregular_loops(ir::Module& module);

}  // namespace lanewise::passes
