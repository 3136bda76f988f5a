#pragma once

#include "codegen/llvm/access.h"

namespace lanewise::cpu {

/// A gather from an array that fits in a few registers, done by permuting those. Null if the array is too large, or its
/// size is not known. The access must be safe.
Value* look_up_in_registers(Builder& b, Access& access);

/// Gives each lane of a warp the value of the lane that `sources` names. Null if the processor has no such instruction.
Value* permute_in_registers(Builder& b, Value* values, Value* sources);

}  // namespace lanewise::cpu
