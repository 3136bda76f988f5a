#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Inlines every call to a function that is not recursive, and drops the functions that nothing calls any more. Calls
/// of the functions that `kept` marks stay too.
///
///     def f(x):                           x = a
///         if x < 0: return 0              inlined f:
///         return x              =>            if x < 0: y = 0; return
///     y = f(a)                                y = x
///
/// A `Scope` is made only for a return that is not the last statement. A variable that the callee may read before it
/// assigns it is set to zero at each call, as a real call would have it.
///
/// Needs nothing; the front end's limits bound the result's size. Afterwards functions may have other numbers.
void inline_calls(ir::Module& module, const std::vector<bool>& kept = {});

/// Makes the returns of a function's body assign `results`. Those of functions inlined earlier stay as they are.
void assign_results(ir::Block& block, const std::vector<ir::VariableId>& results);

}  // namespace lanewise::passes
