#pragma once

#include "ir/expr.h"

namespace lanewise::ir {

/// A simpler expression with the value of `node`, or null. Looks only at the node and just below it.
Expr fold(const Node& node);

/// The comparison of integers that holds exactly where `comparison` does not.
Op opposite(Op comparison);

}  // namespace lanewise::ir
