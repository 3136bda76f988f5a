// Arguments' types as integers, which a launch can make and compare without allocating.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <span>
#include <vector>

#include "frontend/python/sycl/launch.h"
#include "lanewise/types.h"
#include "runtime/memory/strides.h"

namespace lanewise::bindings {

/// A tuple's code is followed by those of its items.
struct TypeCode {
  enum class Kind : uint8_t { None, Number, Array, Tuple };

  Kind kind = Kind::None;
  Scalar scalar = Scalar::Bool;
  uint8_t ndim = 0;
  uint8_t unit = 0;
  bool is_c = false, is_fortran = false;
  uint16_t enumeration = 0;  ///< The number of the class, if the value is that of one of its members.
  uint32_t items = 0;
  /// The number of an array's record type, of a named tuple's fields, or of a local accessor, which is None otherwise;
  /// 0 if there is none.
  uint32_t table_entry = 0;

  static TypeCode of_array(const DType& element, const void* data, const runtime::Strides& strides);
  static TypeCode of_array(Scalar element, const void* data, const runtime::Strides& strides) {
    return {Kind::Array,
            element,
            static_cast<uint8_t>(strides.ndim),
            static_cast<uint8_t>(strides.unit(data, size_of(part_of(element)))),
            strides.is_contiguous(Order::C),
            strides.is_contiguous(Order::Fortran)};
  }
  static TypeCode of_tuple(nanobind::handle tuple);
  static TypeCode of_tuple(const TupleType& type);
  static TypeCode of_accessor(const frontend::LocalAccessor& accessor);
  void set_enumeration(nanobind::handle type);

  bool operator==(const TypeCode&) const = default;
};
static_assert(std::has_unique_object_representations_v<TypeCode>);

std::vector<Type> types_of(std::span<const TypeCode> codes);
std::vector<frontend::LocalAccessor> accessors_of(std::span<const TypeCode> codes);

/// For each code the enumeration's class, or null; empty if there is none at all. The classes are never freed.
using Enumerations = std::vector<PyObject*>;
Enumerations enumerations_of(std::span<const TypeCode> codes);

}  // namespace lanewise::bindings
