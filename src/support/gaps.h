// The memory between the rows or elements of a strided view, which belongs to somebody else.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "lanewise/types.h"

namespace lanewise {

/// Of every `period` bytes, only the first `filled` can be the array's.
struct Gap {
  int64_t period, filled;
};

/// An array's gaps, the widest period first. A byte within its bounds, counted from the lowest, is the array's if
///
///     for (const Gap gap : gaps) (position %= gap.period) < gap.filled
///
/// holds each time. For the bytes of `base[:, 0:5:2]`, in rows of 8, that is `{8, 5}, {2, 1}`. A dense array has none.
/// It is exact for all that slicing, transposing and broadcasting give. Where the axes of a view made from raw strides
/// interleave, some gaps are counted as the array's.
class Gaps {
 public:
  /// Strides count `unit` bytes.
  Gaps(int ndim, const int64_t* shape, const int64_t* strides, int64_t unit, int64_t element_bytes) {
    std::array<std::array<int64_t, 2>, kMostAxes> axes;  // Stride and extent.
    auto* end = axes.begin();
    for (int axis = 0; axis < ndim; ++axis) {
      if (shape[axis] == 0) return;
      if (shape[axis] > 1 && strides[axis] != 0 && end != axes.end())
        *end++ = {std::abs(strides[axis]) * unit, shape[axis]};
    }
    std::sort(axes.begin(), end);
    int64_t filled = element_bytes;
    for (const auto& [stride, extent] : std::span(axes.begin(), end)) {
      const bool keeps_period = empty() || stride % gaps_[first_].period == 0;
      if (stride > filled || (stride == filled && !keeps_period)) {
        gaps_[--first_] = {stride, filled};
      } else if (!keeps_period) {
        first_ = kMostAxes;
      }
      filled += (extent - 1) * stride;
    }
  }

  /// Whether a kernel could name a gap of such an array. Along a single axis it cannot, but for an array in a record.
  static bool are_reachable(const ArrayType& array) {
    return array.order == Order::Any && (array.ndim > 1 || holds_array(array.element));
  }

  bool empty() const { return first_ == kMostAxes; }
  std::span<const Gap> list() const { return std::span(gaps_).subspan(first_); }

  bool meet(int64_t position, int64_t bytes) const {
    return std::ranges::any_of(list(), [&](Gap gap) { return (position %= gap.period) + bytes > gap.filled; });
  }

 private:
  static constexpr size_t kMostAxes = 64;

  static bool holds_array(const DType& element) {
    return element.record() != nullptr && std::ranges::any_of(element.record()->fields, [](const Field& field) {
             return !field.shape.empty() || holds_array(field.type);
           });
  }

  std::array<Gap, kMostAxes> gaps_;
  size_t first_ = kMostAxes;
};

}  // namespace lanewise
