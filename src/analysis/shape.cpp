#include "analysis/shape.h"

#include <algorithm>
#include <bit>

namespace lanewise::analysis {

using namespace ir;

namespace {

constexpr int kMostAlignment = 16;

/// A large stride counts as unknown, so that sums over a gang cannot overflow.
Shape affine(Wide stride, int alignment) {
  if (stride < -(1 << 24) || stride > (1 << 24)) return {Shape::Kind::Strided};
  return {Shape::Kind::Affine, static_cast<int64_t>(stride), std::min(alignment, kMostAlignment)};
}

Shape sum(const Shape& a, const Shape& b, int sign) {
  if (a.kind != Shape::Kind::Affine || b.kind != Shape::Kind::Affine) return {Shape::Kind::Strided};
  return affine(a.stride + sign * b.stride, std::min(a.alignment, b.alignment));
}

Shape product(const Shape& value, const Shape& factor, std::optional<Wide> known_factor) {
  if (!factor.is_uniform()) return Shape::varying();
  if (value.kind != Shape::Kind::Affine || (!known_factor && value.stride != 0)) return {Shape::Kind::Strided};
  return affine(value.stride * known_factor.value_or(0), value.alignment + factor.alignment);
}

/// Division by a multiple of the gang's width treats all lanes of an aligned run of numbers alike, as in `t // 32`.
Shape aligned_division(const Node& node, const Shape& dividend, int width) {
  const std::optional<Wide> right = integer_value(node.operands[1]);
  const int lane_bits = std::countr_zero(static_cast<unsigned>(width));
  if (!right || dividend.kind != Shape::Kind::Affine || dividend.stride != 1 || dividend.alignment < lane_bits) {
    return Shape::varying();
  }
  const Shape run = {Shape::Kind::Affine, 1, lane_bits};
  const Wide low_bits = *right & (width - 1);
  if (node.op == Op::Shr) return *right >= lane_bits ? Shape::uniform() : Shape::varying();
  if (node.op == Op::And && low_bits == width - 1) return run;
  if (low_bits != 0) return Shape::varying();
  return node.op == Op::Quotient || node.op == Op::And ? Shape::uniform() : run;
}

Shape conversion(const Node& node, const Shape& from, int width) {
  const Node& value = *node.operands[0];
  if (!is_integer(value.type)) return Shape::varying();
  if (size_of(node.type) <= size_of(value.type)) return from;
  return from.kind == Shape::Kind::Affine && base_is_signed(value, from.stride, width).has_value() ? from
                                                                                                   : Shape::varying();
}

/// `t < 64` is the same in all lanes of a gang that is an aligned run, as is any test with its bound between two runs.
bool splits_between_runs(const Node& comparison, const Shape& run, const Shape& bound, int width) {
  const int lane_bits = std::countr_zero(static_cast<unsigned>(width));
  if (run.kind != Shape::Kind::Affine || run.stride != 1 || run.alignment < lane_bits || !bound.is_uniform())
    return false;
  if (comparison.op == Op::Lt || comparison.op == Op::Ge) return bound.alignment >= lane_bits;
  const std::optional<Wide> last = integer_value(comparison.operands[1]);
  return (comparison.op == Op::Le || comparison.op == Op::Gt) && last && (*last + 1) % width == 0;
}

bool hashes(const Node& node, std::span<const Shape> operands) {
  return node.op == Op::Xor && is_integer(node.type) && !operands[0].is_uniform() && !operands[1].is_uniform();
}

Shape uniform_result(const Node& node, std::span<const Shape> operands) {
  if (!is_integer(node.type) || !is_integer(node.operands[0]->type)) return Shape::uniform();
  if (node.op == Op::Add || node.op == Op::Sub) return sum(operands[0], operands[1], 1);
  if (node.op == Op::Mul) return product(operands[0], operands[1], std::nullopt);
  return node.op == Op::Convert ? operands[0] : Shape::uniform();
}

}  // namespace

Shape Shape::join(const Shape& other) const {
  if (kind == Kind::Unknown || other.kind == Kind::Unknown) return kind == Kind::Unknown ? other : *this;
  if (is_varying() || other.is_varying()) return {.kind = std::max(kind, other.kind), .jumps = jumps || other.jumps};
  if (kind != other.kind || stride != other.stride) return {Kind::Strided};
  return {kind, stride, std::min(alignment, other.alignment)};
}

Shape shape_from_operands(const Node& node, std::span<const Shape> operands, int width) {
  const auto any = [&](Shape::Kind kind) {
    return std::any_of(operands.begin(), operands.end(), [&](const Shape& shape) { return shape.kind == kind; });
  };
  if (any(Shape::Kind::Scattered) || any(Shape::Kind::Varying)) {
    if (node.op == Op::Load || hashes(node, operands) || std::ranges::any_of(operands, &Shape::jumps))
      return Shape::loaded();
    const bool truncates = node.op == Op::Convert && is_float(node.operands[0]->type) && is_integer(node.type);
    return {truncates || any(Shape::Kind::Scattered) ? Shape::Kind::Scattered : Shape::Kind::Varying};
  }
  if (any(Shape::Kind::Unknown)) return {};
  if (std::all_of(operands.begin(), operands.end(), [](const Shape& shape) { return shape.is_uniform(); })) {
    return uniform_result(node, operands);
  }
  if (node.op == Op::Load) return Shape::loaded();
  if (is_comparison(node.op) && splits_between_runs(node, operands[0], operands[1], width)) return Shape::uniform();
  if (!is_integer(node.type)) return Shape::varying();
  const Shape& a = operands.front();
  const Shape& b = operands.back();
  const std::optional<Wide> right = integer_value(node.operands.back());
  switch (node.op) {
    case Op::Add: return sum(a, b, 1);
    case Op::Sub: return sum(a, b, -1);
    case Op::Neg: return sum(Shape::uniform(kMostAlignment), a, -1);
    case Op::Mul: return a.is_uniform() ? product(b, a, integer_value(node.operands[0])) : product(a, b, right);
    case Op::Shl:
      if (!node.operands[1]->range.within({0, 8 * size_of(node.type) - 1})) return Shape::varying();
      return product(a, b.is_uniform() ? Shape::uniform(static_cast<int>(right.value_or(0))) : b,
                     right ? std::optional(Wide{1} << *right) : std::nullopt);
    case Op::Convert: return conversion(node, a, width);
    case Op::Select: return a.is_uniform() ? operands[1].join(operands[2]) : Shape::varying();
    case Op::Quotient:
    case Op::Remainder:
    case Op::Shr:
    case Op::And:
    case Op::Xor: return aligned_division(node, a, width);
    default: return Shape::varying();
  }
}

Interval whole_gang_range(Interval active, int64_t stride, int width) {
  const Wide reach = Wide{stride < 0 ? -stride : stride} * (width - 1);
  return {active.low - reach, active.high + reach};
}

std::optional<bool> base_is_signed(const Node& value, int64_t stride, int width) {
  const Wide reach = Wide{stride} * (width - 1);
  const Interval base = value.range.join({value.range.low - reach, value.range.high - reach});
  const Wide half = Wide{1} << (8 * size_of(value.type) - 1);
  if (base.within({-half, half - 1})) return true;
  if (base.within({0, 2 * half - 1})) return false;
  return std::nullopt;
}

}  // namespace lanewise::analysis
