// The steps from a request's inputs to its output.
#pragma once

#include "nvcc/request.h"

namespace lanewise::nvcc {

/// Throws `Failed` or an error.
void build(const Request& request);

}  // namespace lanewise::nvcc
