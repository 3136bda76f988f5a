// Facts about strided arrays, inline and free of allocation because every launch needs them.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "lanewise/geometry.h"
#include "runtime/backend.h"

namespace lanewise::runtime {

struct Strides {
  int ndim;
  const int64_t* shape;
  const int64_t* steps;  ///< In bytes.
  int64_t element_bytes;

  static Strides of(const Geometry& geometry) {
    return {geometry.ndim(), geometry.shape.data(), geometry.strides.data(), geometry.element.size()};
  }

  bool empty() const {
    for (int axis = 0; axis < ndim; ++axis) {
      if (shape[axis] == 0) return true;
    }
    return false;
  }

  Bounds bounds() const {
    Bounds result{0, element_bytes};
    for (int axis = 0; axis < ndim; ++axis) {
      if (shape[axis] == 0) return {};
      (steps[axis] < 0 ? result.begin : result.end) += (shape[axis] - 1) * steps[axis];
    }
    return result;
  }

  bool is_contiguous(Order wanted) const {
    int64_t expected = element_bytes;
    for (int i = 0; i < ndim; ++i) {
      const int axis = wanted == Order::Fortran ? i : ndim - 1 - i;
      if (shape[axis] != 1 && steps[axis] != expected) return empty();
      expected *= shape[axis];
    }
    return true;
  }

  Order order() const {
    return is_contiguous(Order::C) ? Order::C : is_contiguous(Order::Fortran) ? Order::Fortran : Order::Any;
  }

  /// `ArrayType::unit` for elements of this alignment that start at `data`.
  int unit(const void* data, int alignment) const {
    uint64_t bits = reinterpret_cast<uintptr_t>(data) | static_cast<uint64_t>(element_bytes | alignment);
    for (int axis = 0; axis < ndim; ++axis) bits |= static_cast<uint64_t>(steps[axis]);
    return 1 << std::countr_zero(bits);
  }
};

/// The addresses that an array's bytes lie between.
struct AddressRange {
  uintptr_t begin, end;

  static AddressRange of(uintptr_t first_element, Bounds bounds) {
    return {first_element + bounds.begin, first_element + bounds.end};
  }
  static AddressRange of(const void* data, const Geometry& geometry) {
    return of(reinterpret_cast<uintptr_t>(data), Strides::of(geometry).bounds());
  }
  bool empty() const { return begin == end; }
  bool overlaps(AddressRange other) const {
    return begin < other.end && other.begin < end && !empty() && !other.empty();
  }
};

}  // namespace lanewise::runtime
