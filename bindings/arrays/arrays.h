// Device arrays as Python objects.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "bindings/arrays/interop.h"
#include "bindings/launch/type_code.h"
#include "lanewise/array.h"

namespace lanewise::bindings {

struct DeviceArray {
  /// `stream` is as `queue_of` takes it.
  DeviceArray(Array view, nanobind::handle stream);

  Device device() const;
  /// The queue for an operation that was given `stream`: that, or else the array's own, or else its device's default.
  Queue queue_for(nanobind::handle given) const;

  Array array;
  nanobind::object stream;  ///< None unless it is bound to one.
  TypeCode code;
};

/// One element of an array of records, as a view with no dimensions. Its fields are read and written on the device.
struct DeviceRecord {
  DeviceArray view;
};

/// `cuda.In(value)`.
struct InputOnly {
  nanobind::object value;
};

/// Null unless `value` is one, or a `DeviceRecord`.
const DeviceArray* as_device_array(nanobind::handle value);

/// The memory of a device array or a NumPy array, ready for use on `queue`. Call `hand_back` after that use.
Imported existing_array(nanobind::handle value, const Queue& queue);
/// The same, or else what NumPy makes of `value`.
Imported any_array(nanobind::handle value, const Queue& queue);

/// Throws `TypeError` unless the element types are the same.
void check_same_element(const Array& target, const Array& source);
Order order_of(const std::string& letter);
/// `strides` may be None.
Geometry geometry_of(nanobind::handle shape, nanobind::handle strides, nanobind::handle dtype,
                     const std::string& order);

}  // namespace lanewise::bindings
