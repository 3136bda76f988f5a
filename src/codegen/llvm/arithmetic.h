#pragma once

#include "codegen/llvm/builder.h"
#include "ir/expr.h"

namespace lanewise::cpu {

/// Emits an operation that has no effect, on operands that are all scalars or all vectors. It never traps, whatever
/// inactive lanes hold. `active` are the lanes whose result matters.
Value* compute(Builder& builder, const ir::Node& node, llvm::ArrayRef<Value*> operands, const Mask& active);

}  // namespace lanewise::cpu
