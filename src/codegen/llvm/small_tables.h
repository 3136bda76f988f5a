#pragma once

#include "codegen/llvm/access.h"

namespace lanewise::cpu {

/// A gather from an array that fits in a few registers, done by permuting those. Any other is left to
/// `gather`. The access must be safe.
Value* look_up(Builder& b, Access& access, llvm::function_ref<Value*()> gather);

/// Gives each lane of a warp the value of the lane that `sources` names. Null if the processor has no such instruction.
Value* permute_in_registers(Builder& b, Value* values, Value* sources);

}  // namespace lanewise::cpu
