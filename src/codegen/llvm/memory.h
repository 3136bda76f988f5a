// Loads, stores and atomics. None touches memory outside the array that it names.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

Lanes load(Context& context, const ir::Node& node, const Mask& active);
void store(Context& context, const ir::Perform& store, const Mask& active);
/// Returns the old values, if the statement has a result.
Lanes update_atomically(Context& context, const ir::Perform& atomic, const Mask& active);

}  // namespace lanewise::cpu
