// Between NumPy's element types and ours.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "ir/encoding.h"
#include "lanewise/types.h"

namespace lanewise::bindings {

/// Anything that `numpy.dtype` takes, which includes type objects such as `float32`. Throws `Error`, naming the cause,
/// for what kernels cannot hold: objects, text, big-endian numbers.
DType dtype_of(nanobind::handle dtype);
nanobind::object to_numpy(const DType& type);

/// The type of `value` as an argument if it is an array in a device's memory, ours or another library's.
std::optional<ArrayType> device_array_type(nanobind::handle value);

/// For NumPy's name of a number or of an encoding.
std::optional<DType> element_named(std::string_view name);

/// A NumPy scalar that is a narrow float or a time, with the NumPy number that `ir::encoded_argument` passes for it.
struct EncodedNumber {
  ir::Encoding encoding;
  nanobind::object held;
};
std::optional<EncodedNumber> encoded_number(nanobind::handle value);

}  // namespace lanewise::bindings
