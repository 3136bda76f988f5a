#pragma once

#include "ir/expr.h"

namespace lanewise::passes {

/// A cheaper expression with the value of `value`, given the ranges of its operands; or `value` itself.
ir::Expr reduce_strength(const ir::Expr& value);

}  // namespace lanewise::passes
