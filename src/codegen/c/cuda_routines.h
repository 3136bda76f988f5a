#pragma once

#include <span>

#include "codegen/c/dialect.h"

namespace lanewise::c {

/// CUDA's way to do each job. None needs a header.
std::span<const Routine> cuda_routines();

}  // namespace lanewise::c
