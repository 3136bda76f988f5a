#include "passes/simplify/strength_reduction.h"

#include <bit>
#include <cmath>

#include "ir/ranges.h"
#include "passes/simplify/narrow_floats.h"

namespace lanewise::passes {

using namespace ir;

namespace {

Expr reduce_division(const Expr& value) {
  const Expr& dividend = value->operands[0];
  const Expr& divisor = value->operands[1];
  const bool wants_quotient = value->op == Op::FloorDiv;
  if (divisor->range.low <= 0) return value;
  if (dividend->range.low >= 0) {
    if (!wants_quotient && dividend->range.high < divisor->range.low) return dividend;
    // All divisors above the dividend give the same result, and a small one can be narrowed.
    const bool caps = dividend->range.high < INT32_MAX && divisor->range.high > INT32_MAX;
    return make(wants_quotient ? Op::Quotient : Op::Remainder,
                {dividend, caps ? make(Op::Min, {divisor, constant(value->type, INT32_MAX)}) : divisor});
  }
  const auto magnitude = static_cast<uint64_t>(divisor->range.low);
  if (divisor->op != Op::Constant || !std::has_single_bit(magnitude)) return value;
  if (wants_quotient) return make(Op::Shr, {dividend, constant(value->type, std::countr_zero(magnitude))});
  return make(Op::And, {dividend, constant(value->type, magnitude - 1)});
}

/// A remainder whose dividend stays between two multiples of `divisor` is a difference.
Expr reduce_remainder(const Expr& value, Wide divisor) {
  const Expr& dividend = value->operands[0];
  if (divisor <= 0 || dividend->range.low < 0 || dividend->range.low / divisor != dividend->range.high / divisor)
    return value;
  return make(Op::Sub, {dividend, constant(value->type, dividend->range.low / divisor * divisor)});
}

Expr reduce_extreme(const Expr& value) {
  const Expr& a = value->operands[0];
  const Expr& b = value->operands[1];
  if (reads_memory(value)) return value;
  if (a->range.high <= b->range.low) return value->op == Op::Min ? a : b;
  if (b->range.high <= a->range.low) return value->op == Op::Min ? b : a;
  return value;
}

/// The ranges of a sum's terms, tightened by what is known of the sum: `i * n + j` is an index, so `i * n` is small.
Expr tighten_terms(const Expr& sum) {
  if (may_wrap(*sum) || range_from_operands(*sum) == sum->range) return sum;
  std::vector<Expr> terms = sum->operands;
  for (int k = 0; k < 2; ++k) {
    const Interval other = terms[1 - k]->range;
    const Interval range = terms[k]->range.meet({sum->range.low - other.high, sum->range.high - other.low});
    if (!range.empty()) terms[k] = reduce_strength(with_range(terms[k], range));
  }
  return with_operands(sum, std::move(terms));
}

/// `int(t / n)`. A quotient of such integers is never rounded up to the next whole number.
Expr reduce_real_quotient(const Expr& value) {
  constexpr Wide kLargestExact = (Wide{1} << 53) - 1;
  const bool floors = value->operands[0]->op == Op::Floor;
  const Expr& quotient = floors ? value->operands[0]->operands[0] : value->operands[0];
  if (quotient->op != Op::Div || quotient->type != Scalar::Float64) return value;
  std::vector<Expr> operands;
  for (const Expr& real : quotient->operands) {
    const bool is_whole = real->op == Op::Constant && real->real == std::trunc(real->real);
    const bool was_integer = real->op == Op::Convert && is_integer(real->operands[0]->type);
    if (!is_whole && !was_integer) return value;
    const Expr integer = was_integer ? real->operands[0] : convert(real, Scalar::Int64);
    if (!integer->range.within({!operands.empty() ? 1 : floors ? -kLargestExact : 0, kLargestExact})) return value;
    operands.push_back(convert(integer, Scalar::Int64));
  }
  const Expr whole = make(Op::FloorDiv, std::move(operands));
  if (!whole->range.fits(value->type)) return value;
  return convert(whole->op == Op::FloorDiv ? reduce_division(whole) : whole, value->type);
}

}  // namespace

Expr reduce_strength(const Expr& value) {
  if (!is_integer(value->type)) return avoid_float64(value);
  switch (value->op) {
    case Op::FloorDiv:
    case Op::Mod: return reduce_division(value);
    case Op::Remainder: return reduce_remainder(value, integer_value(value->operands[1]).value_or(0));
    case Op::And: {
      const Wide mask = integer_value(value->operands[1]).value_or(0);
      return mask > 0 && (mask & (mask + 1)) == 0 ? reduce_remainder(value, mask + 1) : value;
    }
    case Op::Min:
    case Op::Max: return reduce_extreme(value);
    case Op::Convert: return reduce_real_quotient(value);
    case Op::Add: return tighten_terms(value);
    case Op::Abs: return value->operands[0]->range.low >= 0 ? value->operands[0] : value;
    case Op::Wrap: return value->operands[0]->range.high < 0 ? make(Op::Add, value->operands) : value;
    default: return value;
  }
}

}  // namespace lanewise::passes
