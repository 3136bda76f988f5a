// Where the elements of a view lie, in bytes from the start of another view's buffer, and the way back from there.
#pragma once

#include <span>
#include <vector>

#include "frontend/python/builder.h"

namespace lanewise::frontend {

struct Placement {
  /// An element that may exist.
  struct Found {
    Expr holds;   ///< Whether one holds the byte that was sought,
    Expr starts;  ///< and whether that is its first.
    std::vector<Expr> indices;
  };

  /// `of`, as seen from `frame`, which the kernel writes.
  static Placement from(Builder& builder, const View& frame, const View& of);

  /// Flips and reorders the axes of all alike, so that the first's strides are positive and descend.
  static std::vector<Placement> sorted(Builder& builder, std::vector<Placement> all);

  Expr size() const { return ir::int64(view.type.element.size()); }
  Expr stride(size_t axis) const { return view.strides[axis] * ir::int64(view.type.unit); }
  Expr first() const { return distance + view.offset * ir::int64(view.type.unit); }
  Expr at(std::span<const Expr> indices) const;
  /// Whether the bytes from the lowest of one to the highest meet those of the other.
  Expr meets(const Placement& other) const;

  /// Once sorted: whether each stride exceeds all that the smaller ones span, as after any slicing or transposing.
  Expr is_nested() const;
  /// Once sorted, and if nested.
  Found find(Builder& builder, const Expr& byte) const;

  View view;
  Expr distance;  ///< Of its buffer.
};

}  // namespace lanewise::frontend
