// A small global array that a kernel only adds integers to, such as a histogram, is summed in a worker's own copy, with
// no lock and no cache line passed between cores. Nothing in the kernel can tell, as it never reads the array.
// Nor can the host or another kernel: a kernel that polls or has a fence gets no copy, and any other hands its sums in
// now and then, as a GPU's relaxed atomics arrive when they will.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// Whether this run of blocks uses its own copy of `buffer`: an i1.
Value* sums_privately(Context& context, ir::BufferId buffer);
Value* private_sums(Context& context, ir::BufferId buffer);

/// For the start and the end of the entry function.
void clear_private_sums(Context& context);
void hand_in_private_sums(Context& context);
/// For each place that looks at the cancellation flag: hands them in if it is set, and at every 65,536th visit.
void hand_in_private_sums_if_due(Context& context, Value* is_cancelled);

}  // namespace lanewise::cpu
