#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// An upper bound on the iterations of `loop`.
ir::Wide most_iterations(const ir::For& loop);

/// The statements that do what `loop` does, with a `While`.
ir::Block as_while(ir::Function& function, ir::For loop, ir::Span span);

/// Rewrites each `For` whose direction is unknown, or whose counter could overflow on its last step, with `as_while`.
void lower_irregular_loops(ir::Module& module);

}  // namespace lanewise::passes
