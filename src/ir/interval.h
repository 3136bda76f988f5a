// Ranges of integer values.
#pragma once

#include <algorithm>
#include <cstdint>

#include "lanewise/types.h"

namespace lanewise::ir {

/// Holds every value of every integer type.
__extension__ using Wide = __int128;

/// The integers from `low` to `high`, both included. Empty if `low > high`.
struct Interval {
  Wide low = 0, high = 0;

  /// Every value of `type`. Floats and buffers get the range of their bits, which says nothing.
  static constexpr Interval of(Scalar type) {
    if (type == Scalar::Bool) return {0, 1};
    const int bits = 8 * size_of(part_of(type));
    if (is_signed(type)) return {-(Wide{1} << (bits - 1)), (Wide{1} << (bits - 1)) - 1};
    return {0, (Wide{1} << bits) - 1};
  }

  constexpr bool empty() const { return low > high; }
  constexpr bool single() const { return low == high; }
  constexpr bool contains(Wide value) const { return low <= value && value <= high; }
  constexpr bool within(Interval other) const { return other.low <= low && high <= other.high; }
  constexpr bool fits(Scalar type) const { return within(of(type)); }
  constexpr Interval meet(Interval other) const { return {std::max(low, other.low), std::min(high, other.high)}; }
  constexpr Interval join(Interval other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  bool operator==(const Interval&) const = default;
};

}  // namespace lanewise::ir
