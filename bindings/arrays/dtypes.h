// Between NumPy's element types and ours.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "lanewise/types.h"

namespace lanewise::bindings {

/// Anything that `numpy.dtype` takes, which includes type objects such as `float32`. Throws `Error`, naming the cause,
/// for what kernels cannot hold: objects, text, big-endian numbers.
DType dtype_of(nanobind::handle dtype);
nanobind::object to_numpy(const DType& type);

/// The type of `value` as an argument if it is an array in a device's memory, ours or another library's.
std::optional<ArrayType> device_array_type(nanobind::handle value);

}  // namespace lanewise::bindings
