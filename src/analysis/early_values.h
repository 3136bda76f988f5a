// Computing a value ahead of the conditions that lead to it, where what those show of it need not hold.
#pragma once

#include <set>

#include "ir/access.h"

namespace lanewise::analysis {

/// `value` as it can stand before statements which hold it and assign only `assigned`. Null if it is more than sums and
/// products of what they leave alone.
ir::Expr early_value(const ir::Expr& value, const std::set<ir::VariableId>& assigned);

/// The same for a load. Its offset is held to the range that it has in its own place, which must lie inside the array.
ir::Expr early_load(const ir::Access& access, const std::set<ir::VariableId>& assigned);

}  // namespace lanewise::analysis
