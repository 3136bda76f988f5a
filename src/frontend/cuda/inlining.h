#pragma once

#include "ir/module.h"

namespace lanewise::frontend::cuda {

/// Puts each function that the first can reach in the place of its calls, unless it is recursive, and turns what
/// objects it can into variables. It works from the leaves up, so that each function is tidied once, before it is
/// copied.
///
/// Each copy has local objects and sites of its own. Those sites remember their `caller`, and code that is nowhere
/// gets the place of the call. A function that a debugger may enter stays too. The first function must only call the
/// kernels, and is left as it is.
void inline_everything(ir::Module& module);

/// Forwards values and removes dead code, for as long as that finds something.
void tidy(const ir::Module& module, ir::Function& function);

/// Numbers the variables that are still used from 0.
void drop_unused_variables(ir::Function& function);

}  // namespace lanewise::frontend::cuda
