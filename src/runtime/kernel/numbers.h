// Conversions of scalar arguments, for kernels that declare their types.
#pragma once

#include "lanewise/kernel.h"

namespace lanewise::runtime {

/// As in a kernel: integers wrap, and floats round to floats but are cut off to integers.
Number convert(const Number& number, Scalar to);

/// `number` as a parameter's type. It may be rounded to a float. Throws `Error` if it would lose anything else: a
/// fraction, high bits or its sign, or if it would become infinite.
Number convert_argument(const Number& number, Scalar to);

}  // namespace lanewise::runtime
