// Loading an element before the conditions that show it to be inside its array.
#pragma once

#include <set>

#include "ir/access.h"

namespace lanewise::analysis {

/// A load that can stand before statements which make `access` and assign only `assigned`. Its offset is held to the
/// range that it has there, which must lie inside the array. Null if that is more than sums and products of what the
/// statements leave alone.
ir::Expr early_load(const ir::Access& access, const std::set<ir::VariableId>& assigned);

}  // namespace lanewise::analysis
