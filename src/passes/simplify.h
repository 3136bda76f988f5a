#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Finds the range of every integer, from the assumptions and the conditions that lead to it, and simplifies with them:
/// constants, branches that are never taken, indices that never wrap, divisions of positive numbers.
void simplify(ir::Module& module, const ir::Assumptions& assumptions);

/// The values that one word of the inputs can have.
ir::Interval input_range(const ir::Module& module, const ir::Assumptions& assumptions, size_t word);

}  // namespace lanewise::passes
