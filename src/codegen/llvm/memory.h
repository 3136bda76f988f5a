// Loads, stores and atomics. None touches memory outside the array that it names.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

class Access;

/// These need an access that is safe. The second is for lanes that are not contiguous.
Value* load_vector(Builder& b, Access& access, const Mask& active, bool may_gather = true);
void store_lanes(Builder& b, Access& access, Value* values, const Mask& active);

Lanes load(Context& context, const ir::Node& node, const Mask& active);
/// A choice between two loads as one load, or null if that would gain nothing. Where it might stray, `apart` makes the
/// two.
Value* load_either(Context& context, const ir::Node& choice, const Mask& active, llvm::function_ref<Value*()> apart);
/// `twins` is the branch that `store` stands for, if `analysis::as_one_store` made it.
void store(Context& context, const ir::Perform& store, const Mask& active, const ir::Statement* twins = nullptr);
/// The same in little code, by a call to the host. They need values that are not bools.
Lanes load_slowly(Context& context, const ir::Node& node, const Mask& active);
void store_slowly(Context& context, const ir::Perform& store, const Mask& active);
/// The stores that `analysis::interleaved_stores` counts, as one.
void store_interleaved(Context& context, std::span<const ir::Statement> stores, const Mask& active);
/// Returns the old values, if the statement has a result.
Lanes update_atomically(Context& context, const ir::Perform& atomic, const Mask& active);

}  // namespace lanewise::cpu
