// The objects that SYCL programs pass to a launch.
#pragma once

#include <nanobind/nanobind.h>

#include "bindings/arrays/arrays.h"
#include "bindings/launch/type_code.h"
#include "runtime/kernel/tiling.h"

namespace lanewise::bindings {

/// Sizes as `kernel[global_size, local_size]` takes them. `local` is None or empty if the choice is ours.
runtime::Range range_of(nanobind::handle global, nanobind::handle local);

/// Null unless `value` is a `LocalAccessor`.
const TypeCode* accessor_code(nanobind::handle value);
/// Null unless `value` is an array of the stand-ins for dpnp and dpctl.
const DeviceArray* wrapped_array(nanobind::handle value);

}  // namespace lanewise::bindings
