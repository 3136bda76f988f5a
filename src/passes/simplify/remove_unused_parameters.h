#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Takes from device functions, and from their calls, the parameters that they do not read: mostly parts of arrays.
///
///     def f(a, a_shape0): a[0] = 1               def f(a): a[0] = 1
///     f(b, b_shape0)                    =>       f(b)
///
/// Callees come first, so a parameter that is only handed on goes too. A function that emulates an instruction keeps
/// the instruction's operands. Needs nothing, and ends with `remove_dead_code`.
void remove_unused_parameters(ir::Module& module);

}  // namespace lanewise::passes
