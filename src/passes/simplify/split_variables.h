#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Gives each group of assignments that reach a common read a variable of its own, so that an analysis with one answer
/// for each variable is not confused by a name that is reused.
///
///     x = n; a[0] = x; x = threadIdx.x; a[x] = 0      =>      x1 = n; a[0] = x1; x2 = threadIdx.x; a[x2] = 0
///
/// These groups are a register allocator's webs: SSA with each phi united with its operands. A value on entry keeps the
/// old variable, so inputs and parameters stay as they are. Needs nothing. Also drops the statements that follow a
/// jump.
void split_variables(ir::Module& module);
void split_variables(ir::Function& function);

}  // namespace lanewise::passes
