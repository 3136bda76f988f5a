// What the methods of numba's device arrays do. Each `stream` is as `queue_of` takes it; without one, the host may use
// its side of a copy as soon as the call returns.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "bindings/arrays/arrays.h"

namespace lanewise::bindings {

nanobind::object copy_to_host(const DeviceArray& self, nanobind::handle into, nanobind::handle stream);
/// `__array__`.
nanobind::object as_numpy(const DeviceArray& self, nanobind::handle dtype, nanobind::handle copy);
/// What NumPy gives for copies on the host. `operation` is `Py_EQ` or `Py_NE`.
nanobind::object compare_elements(const DeviceArray& self, nanobind::handle other, int operation);
void copy_to_device(const DeviceArray& self, nanobind::handle source, nanobind::handle stream);
DeviceArray duplicate(const DeviceArray& self, Order order, nanobind::handle stream);
nanobind::object to_device(nanobind::handle source, nanobind::handle stream, bool copy, nanobind::handle into);

/// For a view whose gaps another view may fill. Copies into private memory would take them for padding.
void keep_gaps(const Array& view);

/// A view; if `key` names one element, a NumPy scalar or a `DeviceRecord`. A string names a field.
nanobind::object get_item(const DeviceArray& self, nanobind::handle key, nanobind::handle stream);
void set_item(const DeviceArray& self, nanobind::handle key, nanobind::handle value, nanobind::handle stream);

/// A view if there can be one, else a copy.
DeviceArray reshape(const DeviceArray& self, const Extents& shape, Order order, nanobind::handle stream);
/// As in numba, the result has memory of its own, in C order.
DeviceArray transpose(const DeviceArray& self, nanobind::handle axes);
DeviceArray squeeze(const DeviceArray& self, nanobind::handle axes, nanobind::handle stream);
std::vector<DeviceArray> split(const DeviceArray& self, int64_t section, nanobind::handle stream);

}  // namespace lanewise::bindings
