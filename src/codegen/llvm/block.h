#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// Emits the kernel's entry function. Branches and loops that hold a barrier run once for the whole block; each region
/// between barriers is a loop over the block's gangs, which save the variables that cross.
void generate_blocks(Context& context);

}  // namespace lanewise::cpu
