#pragma once

#include "ir/module.h"

namespace lanewise::passes {

/// Replaces reads of the kernel's variables that are cheap functions of the thread's position and the inputs with those
/// functions, so that they need not be saved across barriers.
///
///     t = threadIdx.x * 2; barrier; a[t] = 0      =>      t = threadIdx.x * 2; barrier; a[threadIdx.x * 2] = 0
///
/// Valid for a variable that is assigned once, and always before it is read, from values that never change. Also spells
/// `blockIdx * blockDim + threadIdx` as `GlobalIdx`, which lets gangs run on across the edges of blocks.
///
/// Needs `split_variables` first, and leaves the assignments for `remove_dead_code`.
void rematerialize(ir::Module& module);

}  // namespace lanewise::passes
