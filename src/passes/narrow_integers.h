#pragma once

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::passes {

/// Turns 64-bit variables and arithmetic into int32 wherever that gives the same result. Needs `simplify` first.
void narrow_integers(ir::Module& module, const ir::Assumptions& assumptions);

}  // namespace lanewise::passes
