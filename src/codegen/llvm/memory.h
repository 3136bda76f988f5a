// Loads, stores and atomics. None touches memory outside the array that it names.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

Lanes load(Context& context, const ir::Node& node, const Mask& active);
void store(Context& context, const ir::Perform& store, const Mask& active);
/// The stores that `analysis::interleaved_stores` counts, as one where all lanes are active.
void store_interleaved(Context& context, std::span<const ir::Statement> stores, const Mask& active);
/// Returns the old values, if the statement has a result.
Lanes update_atomically(Context& context, const ir::Perform& atomic, const Mask& active);

}  // namespace lanewise::cpu
