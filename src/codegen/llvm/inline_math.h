#pragma once

#include "codegen/llvm/builder.h"
#include "ir/ops.h"

namespace lanewise::cpu {

/// The most used maths functions as straight code, or null for any other. A call into a library spills every live
/// vector and works on one register at a time, which costs more than these functions themselves.
/// `library` emits that call, for arguments that are too large. Errors stay under 3 units in the last place.
Value* inline_math(Builder& builder, ir::Op op, Value* argument, const Mask& active,
                   llvm::function_ref<Value*()> library);

}  // namespace lanewise::cpu
