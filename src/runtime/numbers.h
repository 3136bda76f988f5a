// Conversions of scalar arguments, for kernels that declare their types.
#pragma once

#include <optional>

#include "lanewise/kernel.h"

namespace lanewise::runtime {

/// How far a conversion is from none, which costs 0. Absent if it is not allowed: from complex to real.
std::optional<int> conversion_cost(Scalar from, Scalar to);

/// As in a kernel: integers wrap, and floats round to floats but are cut off to integers.
Number convert(const Number& number, Scalar to);

}  // namespace lanewise::runtime
