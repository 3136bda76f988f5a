// Which function and which variables each line of a generated function has.
#pragma once

#include <unordered_map>

#include "codegen/llvm/debug/variables.h"

namespace lanewise::cpu {

using Locations = std::unordered_map<const ir::Statement*, llvm::DILocation*>;

/// Describes the function that `context` has just begun, and those inlined in it, and gives their variables a place.
/// Returns the location of each `Line` mark. A name with several types means, at each, the one assigned last before it.
Locations describe_scopes(Context& context, DebugInfo& info, ShownVariables& variables);

}  // namespace lanewise::cpu
