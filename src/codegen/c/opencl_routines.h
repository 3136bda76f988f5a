#pragma once

#include <span>

#include "codegen/c/dialect.h"

namespace lanewise::c {

/// OpenCL's way to do each job. Whole warps' operations are built on "lanes_where" and "read_lane".
std::span<const Routine> opencl_routines();
/// The rows that come before those where a warp is a sub-group.
std::span<const Routine> opencl_sub_group_routines();

}  // namespace lanewise::c
