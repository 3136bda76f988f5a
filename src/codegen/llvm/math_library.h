#pragma once

#include "codegen/llvm/builder.h"
#include "ir/ops.h"

namespace lanewise::cpu {

/// The C library's function for `op`, on scalars or vectors of float32 or float64. Unless it is inlined, vectors go to
/// glibc's libmvec where that has the function, else through the scalar one, lane by lane.
Value* call_math(Builder& builder, ir::Op op, llvm::ArrayRef<Value*> operands, const Mask& active);

}  // namespace lanewise::cpu
