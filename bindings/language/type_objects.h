// Reads type objects: ours, numba's and NumPy's.
#pragma once

#include <optional>

#include "bindings/language/python.h"
#include "lanewise/types.h"

namespace lanewise::bindings {

/// Absent unless `object` names a number's or a record's type.
std::optional<DType> element_type_of(nb::handle object);

/// One type as users write it in a signature. Throws `Error`.
Type type_of(nb::handle written);

}  // namespace lanewise::bindings
