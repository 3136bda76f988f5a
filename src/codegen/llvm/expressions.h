// Expressions, for all lanes of a gang at once.
#pragma once

#include "codegen/llvm/context.h"

namespace lanewise::cpu {

/// `value`, in the shape that the analysis gave it or a more regular one. At least one lane must be active.
Lanes evaluate(Context& context, const ir::Expr& value, const Mask& active);

/// Where `condition` holds. Says nothing about inactive lanes.
Mask test(Context& context, const ir::Expr& condition, const Mask& active);

/// Lane 0 of a uniform or affine value as an i64, such that no lane has wrapped; or null if that is not certain.
Value* exact_base(Context& context, const ir::Expr& value, const Lanes& lanes);

}  // namespace lanewise::cpu
