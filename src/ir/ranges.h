// The range of an operation's result, from the ranges of its operands.
#pragma once

#include "ir/expr.h"

namespace lanewise::ir {

/// Sums and differences of two such numbers fit an int64.
inline constexpr Interval kAddable = {-(Wide{1} << 61), Wide{1} << 61};

/// The values that `node` can have, given only its operands' ranges.
Interval range_from_operands(const Node& node);

/// Whether an integer sum, difference, product, negation, left shift or conversion may differ from its exact result.
bool may_wrap(const Node& node);

}  // namespace lanewise::ir
