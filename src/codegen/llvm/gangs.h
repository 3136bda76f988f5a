// The loop over the gangs of a block.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// Runs `body(threads)` for each gang, with the context's position set; `threads` are the lanes that hold one. If
/// `row_end` (an i64) is given, gangs that start at or past it along the layout's axis may be left out.
/// `gang_bytes` is the distance between the memories of the gangs; null if they take turns with one.
void for_each_gang(Context& context, Value* gang_bytes, Value* row_end, llvm::function_ref<void(const Mask&)> body);

/// `LaneFromFirst` or `LeastInGang`.
Lanes ask_gang(Context& context, const ir::Perform& perform, const Mask& active);

}  // namespace lanewise::cpu
