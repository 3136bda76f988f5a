#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Replaces short counted loops with copies of their bodies. Says whether it found any.
bool unroll_loops(ir::Module& module);

}  // namespace lanewise::passes
