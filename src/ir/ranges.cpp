#include "ir/ranges.h"

#include <algorithm>
#include <cstdint>

namespace lanewise::ir {
namespace {

/// Wider than any type, and still safe to add.
constexpr Interval kUnbounded = {-(Wide{1} << 100), Wide{1} << 100};

/// For functions that are monotone in each argument.
Interval over_corners(Interval a, Interval b, auto function) {
  const auto [low, high] =
      std::minmax({function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

Wide saturating_product(Wide a, Wide b) {
  const auto magnitude = [](Wide value) { return value < 0 ? -value : value; };
  if (a != 0 && magnitude(b) > kUnbounded.high / magnitude(a))
    return (a < 0) == (b < 0) ? kUnbounded.high : kUnbounded.low;
  return a * b;
}

Wide floor_quotient(Wide a, Wide b) { return a / b - (a % b < 0 ? 1 : 0); }

/// The smallest number of the form 2**k - 1 that is at least `value`.
Wide all_ones_over(Wide value) {
  Wide ones = 0;
  while (ones < value) ones = ones * 2 + 1;
  return ones;
}

Interval bitwise(Op op, Interval a, Interval b) {
  if (op == Op::And && (a.low >= 0 || b.low >= 0)) {
    return {0, std::min(a.low >= 0 ? a.high : b.high, b.low >= 0 ? b.high : a.high)};
  }
  const Wide ones = all_ones_over(std::max({a.high, b.high, -a.low - 1, -b.low - 1}));
  if (a.low < 0 || b.low < 0) return {-ones - 1, ones};
  return {op == Op::Or ? std::max(a.low, b.low) : 0, ones};
}

Interval shift(Op op, Interval a, Interval count, int bits) {
  if (op == Op::Shl) {
    if (!count.within({0, bits - 1})) return kUnbounded;
    return over_corners(a, count, [](Wide value, Wide by) { return saturating_product(value, Wide{1} << by); });
  }
  const Interval usual = count.meet({0, bits});
  count = usual == count ? usual : usual.join({bits, bits});
  return over_corners(a, count, [](Wide value, Wide by) { return value >> by; });
}

Interval floor_division(Interval a, Interval b) {
  if (b.low < 0) {
    const Wide largest = std::max(-a.low, a.high);
    return {-largest, largest};
  }
  const Interval quotient = over_corners(a, {std::max<Wide>(b.low, 1), std::max<Wide>(b.high, 1)}, floor_quotient);
  return b.low == 0 ? quotient.join({0, 0}) : quotient;
}

Interval modulo(Interval a, Interval b) {
  const Interval any = {std::min<Wide>(b.low + 1, 0), std::max<Wide>(b.high - 1, 0)};
  return a.low >= 0 && b.low >= 0 ? any.meet({0, a.high}) : any;
}

Interval comparison(Op op, Interval a, Interval b) {
  const auto decide = [](bool always, bool never) { return Interval{always ? 1 : 0, never ? 0 : 1}; };
  const bool same = a.single() && a == b;
  const bool apart = a.meet(b).empty();
  switch (op) {
    case Op::Eq: return decide(same, apart);
    case Op::Ne: return decide(apart, same);
    case Op::Lt: return decide(a.high < b.low, a.low >= b.high);
    case Op::Le: return decide(a.high <= b.low, a.low > b.high);
    case Op::Gt: return comparison(Op::Lt, b, a);
    default: return comparison(Op::Le, b, a);
  }
}

Interval wrapped_index(Interval index, Interval extent) {
  const Interval negative = index.meet({index.low, -1});
  const Interval rest = index.meet({0, index.high});
  return negative.empty() ? rest : rest.join({negative.low + extent.low, negative.high + extent.high});
}

/// The range that the result would have if integers had no limit.
Interval exact_range(const Node& node) {
  if (node.operands.empty()) return node.range;
  const Scalar from = node.operands[0]->type;
  if (is_float(from) || from == Scalar::Buffer) return kUnbounded;
  const Interval a = node.operands[0]->range;
  const Interval b = node.operands.size() > 1 ? node.operands[1]->range : a;
  const int bits = 8 * size_of(node.type);
  if (is_comparison(node.op)) return comparison(node.op, a, b);
  switch (node.op) {
    case Op::Add: return {a.low + b.low, a.high + b.high};
    case Op::Sub: return {a.low - b.high, a.high - b.low};
    case Op::Mul: return over_corners(a, b, saturating_product);
    case Op::Neg: return {-a.high, -a.low};
    case Op::Abs: return {std::max({a.low, -a.high, Wide{0}}), std::max(-a.low, a.high)};
    case Op::Min:
    case Op::AndThen: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Max:
    case Op::OrElse: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::FloorDiv:
    case Op::Quotient: return floor_division(a, b);
    case Op::Mod:
    case Op::Remainder: return modulo(a, b);
    case Op::And:
    case Op::Or:
    case Op::Xor: return bitwise(node.op, a, b);
    case Op::Not: {
      const Wide ones = is_signed(node.type) ? -1 : Interval::of(node.type).high;
      return {ones - a.high, ones - a.low};
    }
    case Op::Shl:
    case Op::Shr: return shift(node.op, a, b, bits);
    case Op::PopCount:
    case Op::LeadingZeros:
    case Op::FindFirstSet: return {0, bits};
    case Op::Select: return b.join(node.operands[2]->range);
    case Op::Convert: return node.type == Scalar::Bool ? comparison(Op::Ne, a, {0, 0}) : a;
    case Op::Usually: return a;
    case Op::Wrap: return wrapped_index(a, b);
    default: return kUnbounded;
  }
}

Interval leaf_range(const Node& leaf) {
  constexpr Wide kLargest = INT32_MAX;
  switch (leaf.op) {
    case Op::Constant: return leaf.range;
    case Op::ThreadIdx: return {0, kMaxBlockThreads - 1};
    case Op::BlockDim: return {1, kMaxBlockThreads};
    case Op::BlockIdx:
    case Op::DynamicSharedBytes: return {0, kLargest};
    case Op::GridDim: return {1, kLargest};
    case Op::GlobalIdx: return {0, kLargest * kMaxBlockThreads};
    case Op::GlobalDim: return {1, kLargest * kMaxBlockThreads};
    case Op::LaneId: return {0, kWarpSize - 1};
    default: return Interval::of(leaf.type);
  }
}

}  // namespace

Interval range_from_operands(const Node& node) {
  if (node.operands.empty()) return leaf_range(node);
  const Interval whole = Interval::of(node.type);
  if (is_float(node.type) || node.type == Scalar::Buffer) return whole;
  const Interval exact = exact_range(node);
  if (node.exact && !exact.meet(whole).empty()) return exact.meet(whole);
  return exact.within(whole) ? exact : whole;
}

bool may_wrap(const Node& node) {
  return !(node.exact && !is_float(node.operands[0]->type)) && !exact_range(node).fits(node.type);
}

}  // namespace lanewise::ir
