// Arrays and records: views of them, and loads and stores through them.
#pragma once

#include <functional>
#include <span>

#include "frontend/python/builder.h"

namespace lanewise::frontend {

/// `view[index]` as a view, which has no axis if the index names one element.
View index_view(Builder& builder, const View& view, const Value& index);
/// The element at `indices`, one for each axis.
View element_view(Builder& builder, const View& view, std::span<const Expr> indices);
/// The element that is number `position` in C order.
View flat_element_view(Builder& builder, const View& view, const Expr& position);
/// A field of each record in `view`. Absent if there is none of that name.
std::optional<View> field_view(const View& view, const std::string& name);
/// The same memory as elements of a smaller or equal type, `bytes` into each of the present ones.
View part_view(const View& view, const DType& element, int64_t bytes);
/// A C-ordered array from `offset` on.
View dense_view(ArrayType type, Expr buffer, Expr offset, std::vector<Expr> extents);

/// An array in constant memory.
View constant_view(Builder& builder, const CapturedArray& array, const std::string& name);

Expr size_of(const View& view);

/// What Python gets from indexing: the number or record if `view` has no axis, else the array.
Value read(Builder& builder, const View& view);
/// `view[...] = value`, for a number, a record, a tuple or an array.
void write(Builder& builder, const View& view, const Value& value);
/// Fails if `view` cannot be stored to.
void require_writable(Builder& builder, const View& view);

/// Emits loops over all of `extents` in C order, with `body` inside.
void for_each_index(Builder& builder, const std::vector<Expr>& extents,
                    const std::function<void(std::span<const Expr> indices)>& body);
/// `source` stretched to `extents` by NumPy's rules. A mismatch ends the thread with a `ValueError`.
View broadcast(Builder& builder, const View& source, const std::vector<Expr>& extents);

/// The first index, the number of items and the step of `slice` on an axis of that `extent`.
struct SliceBounds {
  Expr start, count, step;
};
SliceBounds slice_bounds(Builder& builder, const Value& slice, const Expr& extent);

}  // namespace lanewise::frontend
