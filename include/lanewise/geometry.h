// Where an array's elements lie, wherever its memory is.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lanewise/types.h"

namespace lanewise {

/// One number for each axis.
using Extents = std::vector<int64_t>;

/// Extents as a parameter: `n`, `{rows, columns}` in any integer types, or `Extents`.
struct ShapeLike : Extents {
  ShapeLike(Extents extents) : Extents(std::move(extents)) {}
  template <std::integral... Integers>
  ShapeLike(Integers... extents) : Extents{static_cast<int64_t>(extents)...} {}
};

/// Functions that cannot do what is asked throw `std::invalid_argument`, with the reason.
struct Geometry {
  DType element;
  Extents shape;
  Extents strides;  ///< In bytes.

  /// With no gaps. `Order::Any` counts as C.
  static Geometry dense(DType element, Extents shape, Order order = Order::C);

  int ndim() const { return static_cast<int>(shape.size()); }
  int64_t size() const;
  int64_t bytes() const { return size() * element.size(); }
  /// By NumPy's rules, so an array can be contiguous in both orders.
  bool is_contiguous(Order order) const;
  /// The order in which it is contiguous, C if both.
  Order order() const;

  /// The same elements in another shape, of which one extent may be -1. Absent if that needs a copy.
  std::optional<Geometry> reshaped(Extents new_shape, Order order = Order::C) const;
  Geometry transposed(std::span<const int64_t> axes) const;
  /// The same bytes as other elements. If their size differs, the last axis must be contiguous.
  Geometry viewed_as(const DType& other) const;
  /// Repeated to fill `new_shape`, as in an assignment in NumPy.
  Geometry broadcast_to(const Extents& new_shape) const;
};

/// As Python prints a tuple: "(3,)", "(2, 5)".
std::string to_string(std::span<const int64_t> extents);

}  // namespace lanewise
