// A small global array that a kernel only adds integers to, such as a histogram, is summed in a worker's own copy, with
// no lock and no cache line passed between cores. Nothing in the kernel can tell, as it never reads the array.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// Whether this run of blocks uses its own copy of `buffer`: an i1.
Value* sums_privately(Context& context, ir::BufferId buffer);
Value* private_sums(Context& context, ir::BufferId buffer);

/// For the start and the end of the entry function.
void clear_private_sums(Context& context);
void hand_in_private_sums(Context& context);

}  // namespace lanewise::cpu
