#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Inlines every call to a function that is not recursive, and drops the functions that nothing calls any more.
/// Throws `CompileError` if the result would be absurdly large.
void inline_calls(ir::Module& module);

}  // namespace lanewise::passes
