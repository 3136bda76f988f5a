// Single records of device arrays as Python objects.
#pragma once

#include <nanobind/nanobind.h>

namespace lanewise::bindings {

/// Returns the class of `DeviceRecord`.
nanobind::handle bind_device_records(nanobind::module_& module);

/// For a class with `__len__` and `__getitem__`. Python's own way to iterate over those would take a kernel's
/// `IndexError` for the end.
void bind_iteration(nanobind::handle type);

}  // namespace lanewise::bindings
