#pragma once

#include "ir/expr.h"

namespace lanewise::ir {

/// A simpler expression with the value of `node`, or null. Looks only at the node and just below it.
Expr fold(const Node& node);

}  // namespace lanewise::ir
