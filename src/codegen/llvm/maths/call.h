#pragma once

#include "codegen/llvm/builder.h"
#include "ir/ops.h"

namespace lanewise::cpu {

/// C's function for `op`, on scalars or vectors of float32 or float64. Nearly all are our own code, because a call into
/// a library spills every live vector and works on one register at a time. The C library has the Bessel functions, rare
/// arguments such as huge angles, and the less common functions on a processor without FMA instructions.
Value* call_math(Builder& builder, ir::Op op, llvm::ArrayRef<Value*> operands, const Mask& active);

}  // namespace lanewise::cpu
