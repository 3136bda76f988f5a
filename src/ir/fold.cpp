#include "ir/fold.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/ranges.h"

namespace lanewise::ir {
namespace {

__extension__ using UnsignedWide = unsigned __int128;

Expr fold_comparison(Op op, auto a, auto b) {
  switch (op) {
    case Op::Eq: return boolean(a == b);
    case Op::Ne: return boolean(a != b);
    case Op::Lt: return boolean(a < b);
    case Op::Le: return boolean(a <= b);
    case Op::Gt: return boolean(a > b);
    case Op::Ge: return boolean(a >= b);
    default: return nullptr;
  }
}

/// The operations whose range analysis does not already give the one result.
Expr fold_integers(const Node& node, Wide a, Wide b) {
  const auto result = [&](Wide value) { return constant(node.type, value); };
  const bool no_quotient = b == 0 || (b == -1 && !Interval::of(node.type).contains(-a));
  const Wide remainder = no_quotient ? 0 : (a % b + b) % b;
  switch (node.op) {
    case Op::Add: return result(a + b);
    case Op::Sub: return result(a - b);
    case Op::Mul: return result(static_cast<Wide>(static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b)));
    case Op::Neg: return result(-a);
    case Op::FloorDiv:
    case Op::Quotient: return result(no_quotient ? 0 : (a - remainder) / b);
    case Op::Mod:
    case Op::Remainder: return result(remainder);
    case Op::And: return result(a & b);
    case Op::Or: return result(a | b);
    case Op::Xor: return result(a ^ b);
    case Op::Shl: return result(b < 0 || b >= Wide{8} * size_of(node.type) ? 0 : static_cast<uint64_t>(a) << b);
    case Op::Convert: return result(a);
    case Op::Bitcast:
      if (node.type == Scalar::Float16) return nullptr;
      if (node.type == Scalar::Float64)
        return real_constant(node.type, std::bit_cast<double>(static_cast<uint64_t>(a)));
      // A signalling NaN would not survive being held as a double.
      if (node.type == Scalar::Float32) {
        const auto value = std::bit_cast<float>(static_cast<uint32_t>(a));
        return std::isnan(value) ? nullptr : real_constant(node.type, value);
      }
      return result(a);
    default: return nullptr;
  }
}

/// A double holds the exact result of these operations closely enough that rounding twice is rounding once.
Expr fold_floats(const Node& node, double a, double b) {
  const auto result = [&](double value) { return real_constant(node.type, value); };
  switch (node.op) {
    case Op::Add: return result(a + b);
    case Op::Sub: return result(a - b);
    case Op::Mul:
    case Op::RoundedMul: return result(a * b);
    case Op::Div: return result(a / b);
    case Op::Neg: return result(-a);
    case Op::Abs: return result(std::fabs(a));
    case Op::Sqrt: return result(std::sqrt(a));
    case Op::Floor: return result(std::floor(a));
    case Op::Ceil: return result(std::ceil(a));
    case Op::Trunc: return result(std::trunc(a));
    case Op::Convert:
      if (is_float(node.type)) return result(a);
      if (node.type == Scalar::Bool) return boolean(a != 0);
      if (std::fabs(a) < 0x1p64 && Interval::of(node.type).contains(static_cast<Wide>(a))) {
        return constant(node.type, static_cast<Wide>(a));
      }
      return nullptr;
    default: return fold_comparison(node.op, a, b);
  }
}

Expr fold_constants(const Node& node) {
  if (!std::all_of(node.operands.begin(), node.operands.end(), [](const Expr& e) { return e->op == Op::Constant; })) {
    return nullptr;
  }
  const Node& a = *node.operands.front();
  const Node& b = *node.operands.back();
  return is_float(a.type) ? fold_floats(node, a.real, b.real) : fold_integers(node, a.range.low, b.range.low);
}

Expr fold_conversion(const Node& node) {
  const Expr& value = node.operands[0];
  if (value->type == node.type) return value;
  if (value->op != Op::Convert) return nullptr;
  const Expr& original = value->operands[0];
  if (is_float(original->type)) {
    const bool exact = is_float(value->type) && size_of(value->type) > size_of(original->type);
    return exact && is_float(node.type) ? convert(original, node.type) : nullptr;
  }
  if (!is_integer(value->type)) return nullptr;
  const bool low_bits_only = is_integer(node.type) && size_of(node.type) <= size_of(value->type);
  return low_bits_only || !may_wrap(*value) ? convert(original, node.type) : nullptr;
}

Expr fold_negation(const Expr& value) {
  if (value->op == Op::Not) return value->operands[0];
  if (!is_comparison(value->op) || is_float(value->operands[0]->type)) return nullptr;
  return make(opposite(value->op), value->operands);
}

Expr fold_identity(const Node& node) {
  const Expr& a = node.operands.front();
  const Expr& b = node.operands.back();
  const auto other_than = [&](Wide neutral) {
    return is_constant(b, neutral) ? a : is_constant(a, neutral) ? b : nullptr;
  };
  switch (node.op) {
    case Op::Add:
    case Op::Or:
    case Op::Xor: return other_than(0);
    case Op::Mul: return other_than(1);
    case Op::And: return other_than(is_signed(node.type) ? -1 : Interval::of(node.type).high);
    case Op::Sub:
    case Op::Shl:
    case Op::Shr: return is_constant(b, 0) ? a : nullptr;
    case Op::FloorDiv:
    case Op::Quotient: return is_constant(b, 1) ? a : nullptr;
    case Op::AndThen: return is_constant(a, 0) ? a : other_than(1);
    case Op::OrElse: return is_constant(a, 1) ? a : other_than(0);
    case Op::Select: return a->op == Op::Constant ? node.operands[is_constant(a, 1) ? 1 : 2] : nullptr;
    case Op::Not: return fold_negation(a);
    case Op::Wrap: return a->range.low >= 0 ? a : nullptr;
    case Op::Convert: return fold_conversion(node);
    case Op::Bitcast: return a->type == node.type ? a : nullptr;
    default: return nullptr;
  }
}

}  // namespace

Op opposite(Op comparison) {
  switch (comparison) {
    case Op::Eq: return Op::Ne;
    case Op::Ne: return Op::Eq;
    case Op::Lt: return Op::Ge;
    case Op::Le: return Op::Gt;
    case Op::Gt: return Op::Le;
    default: return Op::Lt;
  }
}

Expr fold(const Node& node) {
  if (node.operands.empty() || node.op == Op::Load) return nullptr;
  if (Expr simpler = fold_identity(node)) return simpler;
  if (Expr value = fold_constants(node)) return value;
  // A load stays even where its value does not matter, so that a stray one is still seen.
  if (node.range.single() && std::none_of(node.operands.begin(), node.operands.end(), reads_memory)) {
    return constant(node.type, node.range.low);
  }
  return nullptr;
}

}  // namespace lanewise::ir
