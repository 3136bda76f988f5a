#pragma once

#include "codegen/llvm/builder.h"
#include "ir/ops.h"

namespace lanewise::cpu {

/// Calls the C library's function for `op`, on scalars or vectors of float32 or float64. Vectors go to glibc's libmvec
/// where that has the function, else through the scalar one, lane by lane.
Value* call_math(Builder& builder, ir::Op op, llvm::ArrayRef<Value*> operands, const Mask& active);

}  // namespace lanewise::cpu
