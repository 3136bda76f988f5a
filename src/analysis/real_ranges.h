// Ranges of floats, which show that an index made of one is small and inside its array.
#pragma once

#include <optional>
#include <span>

#include "ir/expr.h"

namespace lanewise::analysis {

/// The numbers from `low` to `high`, which may be infinite. Never a NaN.
struct Reals {
  double low, high;
};
/// Absent if the value may be anything.
using RealRange = std::optional<Reals>;

/// Whether `node` converts a float32 or a float64 to an integer of 32 or 64 bits.
bool truncates_real(const ir::Node& node);

/// The range of a float `node`, from those of its operands. It holds however products are fused, and with `fastmath`.
RealRange range_from_operands(const ir::Node& node, std::span<const RealRange> operands);

/// The numbers of `type` that are less than one of `bounds`, or unless `is_strict` equal to one.
Reals up_to(const RealRange& bounds, bool is_strict, Scalar type);
/// Likewise, those that are greater.
Reals from(const RealRange& bounds, bool is_strict, Scalar type);

/// A float's range as one of its bits, taken in the order of the numbers, so that ranges of both kinds meet and join
/// alike. NaNs lie at both ends, beyond the infinities.
ir::Interval packed(const RealRange& range, Scalar type);
RealRange unpacked(ir::Interval range, Scalar type);

}  // namespace lanewise::analysis
