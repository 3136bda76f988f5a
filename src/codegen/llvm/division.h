#pragma once

#include "codegen/llvm/builder.h"
#include "ir/expr.h"

namespace lanewise::cpu {

/// An integer `FloorDiv`, `Mod`, `Quotient` or `Remainder`, of scalars or vectors. It traps in no lane.
Value* divide(Builder& b, const ir::Node& node, Value* x, Value* y, const Mask& active);

}  // namespace lanewise::cpu
