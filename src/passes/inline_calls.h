#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Inlines every call to a function that is not recursive, and drops the functions that nothing calls any more.
/// Throws `CompileError` if the result would be absurdly large.
/// Calls of the functions that `kept` marks stay too.
void inline_calls(ir::Module& module, const std::vector<bool>& kept = {});

}  // namespace lanewise::passes
