// The queue of threads from which the lanes of a gang are refilled: see `passes/schedule/refill_lanes.h`.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// Fills the queue with so many (i64) threads, from the gang's first on.
void queue_threads(Context& context, Value* count);

/// `Op::TakeThread` or `Op::WantsThreads`.
Lanes use_thread_queue(Context& context, const ir::Perform& perform, const Mask& active);

}  // namespace lanewise::cpu
