// The bytes of a record that no field holds. They may be padding, or the fields that a view such as `a[['x', 'z']]`
// leaves out: the type does not tell which.
#pragma once

#include <optional>
#include <vector>

#include "lanewise/types.h"
#include "runtime/backend.h"

namespace lanewise::runtime {

/// The stretches of an element that lie between its gaps, in order. Nothing if it has no gap.
std::optional<std::vector<Bounds>> runs_between_gaps(const DType& element);

}  // namespace lanewise::runtime
