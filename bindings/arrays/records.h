// Single records of device arrays as Python objects.
#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::bindings {

/// Returns the class of `DeviceRecord`.
nanobind::handle bind_device_records(nanobind::module_& module);

}  // namespace lanewise::bindings
