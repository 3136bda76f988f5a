#include "analysis/real_ranges.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace lanewise::analysis {

using namespace ir;

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Arithmetic is followed only between these sizes, where no float32 overflows or is flushed to zero.
constexpr double kLeastSize = 0x1p-100, kGreatestSize = 0x1p100;
/// Several times the error of the roughest division or root.
constexpr double kSlack = 0x1p-20;
constexpr Wide kLargestExact = 1 << 24;
/// The fast sine and cosine, and the angles from an arc tangent, with room for their errors.
constexpr Reals kSines = {-1.001, 1.001}, kAngles = {-3.142, 3.142};

bool is_real(Scalar type) { return type == Scalar::Float32 || type == Scalar::Float64; }
bool is_moderate(const Reals& range) { return -kGreatestSize <= range.low && range.high <= kGreatestSize; }

/// Holds the exact results from `low` to `high`, and what they may be rounded to.
RealRange rounded(double low, double high) {
  const auto lowered = [](double x) {
    if (std::abs(x) >= kLeastSize) return x - kSlack * std::abs(x);
    return x >= 0 ? 0 : -kLeastSize;
  };
  const Reals range = {lowered(low), -lowered(-high)};
  return is_moderate(range) ? RealRange(range) : std::nullopt;
}

/// A term may be a product that a test saw rounded, and the sum does not.
RealRange sum(const Reals& a, const Reals& b) {
  return rounded(a.low + b.low - kSlack * (std::abs(a.low) + std::abs(b.low)),
                 a.high + b.high + kSlack * (std::abs(a.high) + std::abs(b.high)));
}

Reals negated(const Reals& a) { return {-a.high, -a.low}; }
Reals magnitude(const Reals& a) { return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)}; }

RealRange product(const Reals& a, const Reals& b) {
  // A product of two bounds must not underflow, which would lose its sign.
  const auto times = [](double x, double y) {
    return x * y == 0 && x != 0 && y != 0 ? std::copysign(kLeastSize / 2, x * y) : x * y;
  };
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return rounded(low, high);
}

RealRange product_of_first_two(const Node& node, const Reals& a, const Reals& b) {
  const bool is_square = node.operands[0]->op == Op::Variable && equal(node.operands[0], node.operands[1]);
  return is_square ? product(magnitude(a), magnitude(b)) : product(a, b);
}

/// Of a NaN and a number, `Op::Max` gives the number.
RealRange greater(const RealRange& a, const RealRange& b) {
  if (a && b) return Reals{std::max(a->low, b->low), std::max(a->high, b->high)};
  return a || b ? RealRange({(a ? a : b)->low, kInfinity}) : std::nullopt;
}

RealRange negated(const RealRange& a) { return a ? RealRange(negated(*a)) : std::nullopt; }

RealRange of_arithmetic(const Node& node, std::span<const RealRange> operands) {
  const Reals &a = operands[0].value(), &b = operands[operands.size() > 1 ? 1 : 0].value();
  switch (node.op) {
    case Op::Convert: return rounded(a.low, a.high);
    case Op::Add: return sum(a, b);
    case Op::Sub: return sum(a, negated(b));
    case Op::Mul:
    case Op::RoundedMul: return product_of_first_two(node, a, b);
    case Op::Fma: {
      const RealRange first = product_of_first_two(node, a, b);
      return first ? sum(*first, operands[2].value()) : std::nullopt;
    }
    case Op::Div: return magnitude(b).low >= kLeastSize ? product(a, {1 / b.high, 1 / b.low}) : std::nullopt;
    case Op::Sqrt:
      return a.low >= 0 ? rounded(a.low >= kLeastSize ? std::sqrt(a.low) : 0, std::sqrt(a.high)) : std::nullopt;
    case Op::Floor: return Reals{std::floor(a.low), std::floor(a.high)};
    case Op::Ceil: return Reals{std::ceil(a.low), std::ceil(a.high)};
    case Op::Trunc:
    case Op::Rint:
    case Op::Round: return Reals{std::floor(a.low), std::ceil(a.high)};
    case Op::Sin:
    case Op::Cos: return kSines;
    case Op::Atan2: return kAngles;
    default: return std::nullopt;
  }
}

template <class Real, class Bits>
struct Order {
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);

  static Wide place_of(Real number) {
    const auto bits = std::bit_cast<Bits>(number);
    return static_cast<Bits>((bits & kSign) != 0 ? ~bits : bits | kSign);
  }
  static Real number_at(Wide place) {
    const auto bits = static_cast<Bits>(place);
    return std::bit_cast<Real>(static_cast<Bits>((bits & kSign) != 0 ? bits ^ kSign : ~bits));
  }
  /// Rounding keeps the order of the numbers, so it leaves none of them outside. A range with one zero has both.
  static Interval packed(const Reals& range) {
    return {place_of(static_cast<Real>(range.low) == 0 ? -Real{0} : static_cast<Real>(range.low)),
            place_of(static_cast<Real>(range.high) == 0 ? Real{0} : static_cast<Real>(range.high))};
  }
  static Reals unpacked(Interval range) { return {number_at(range.low), number_at(range.high)}; }
};
using Singles = Order<float, uint32_t>;
using Doubles = Order<double, uint64_t>;

}  // namespace

bool truncates_real(const Node& node) {
  return node.op == Op::Convert && is_integer(node.type) && size_of(node.type) >= 4 && is_real(node.operands[0]->type);
}

RealRange range_from_operands(const Node& node, std::span<const RealRange> operands) {
  if (!is_real(node.type)) return std::nullopt;
  if (node.op == Op::Constant) return std::isnan(node.real) ? std::nullopt : RealRange({node.real, node.real});
  if (operands.empty()) return std::nullopt;
  const Expr& first = node.operands[0];
  if (node.op == Op::Convert && !is_float(first->type)) {
    const Reals whole = {static_cast<double>(first->range.low), static_cast<double>(first->range.high)};
    return first->range.within({-kLargestExact, kLargestExact}) ? whole : rounded(whole.low, whole.high);
  }
  switch (node.op) {
    case Op::Neg: return negated(operands[0]);
    case Op::Abs: return operands[0] ? RealRange(magnitude(*operands[0])) : std::nullopt;
    case Op::Max: return greater(operands[0], operands[1]);
    case Op::Min: return negated(greater(negated(operands[0]), negated(operands[1])));
    case Op::Select:
      if (!operands[1] || !operands[2]) return std::nullopt;
      return Reals{std::min(operands[1]->low, operands[2]->low), std::max(operands[1]->high, operands[2]->high)};
    default: break;
  }
  if (node.op == Op::Convert && size_of(node.type) > size_of(first->type)) return operands[0];
  const bool are_moderate =
      std::ranges::all_of(operands, [](const RealRange& each) { return each && is_moderate(*each); });
  return are_moderate ? of_arithmetic(node, operands) : std::nullopt;
}

Reals up_to(const RealRange& bounds, bool is_strict, Scalar type) {
  const double bound = bounds ? bounds->high : kInfinity;
  if (!is_strict || std::abs(bound) < kLeastSize) return {-kInfinity, bound};
  return {-kInfinity, type == Scalar::Float32 ? std::nextafter(static_cast<float>(bound), -INFINITY)
                                              : std::nextafter(bound, -kInfinity)};
}

Reals from(const RealRange& bounds, bool is_strict, Scalar type) {
  return negated(up_to(negated(bounds), is_strict, type));
}

Interval packed(const RealRange& range, Scalar type) {
  if (!range || !is_real(type)) return Interval::of(type);
  return type == Scalar::Float32 ? Singles::packed(*range) : Doubles::packed(*range);
}

RealRange unpacked(Interval range, Scalar type) {
  if (!is_real(type)) return std::nullopt;
  const Reals reals = type == Scalar::Float32 ? Singles::unpacked(range) : Doubles::unpacked(range);
  return reals.low <= reals.high ? RealRange(reals) : std::nullopt;
}

}  // namespace lanewise::analysis
