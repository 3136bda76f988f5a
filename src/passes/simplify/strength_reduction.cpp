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

/// The mask needs only the low half of a wide dividend, as in a generator of random numbers.
Expr as_mask(const Expr& remainder) {
  const Expr& dividend = remainder->operands[0];
  const auto divisor = static_cast<uint64_t>(integer_value(remainder->operands[1]).value_or(0));
  if (!std::has_single_bit(divisor) || dividend->range.fits(Scalar::Int32) || size_of(dividend->type) < 8)
    return remainder;
  return make(Op::And, {dividend, constant(dividend->type, divisor - 1)});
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

/// `abs(z) < 2`. The sum of the squares decides, unless it is so near the bound's that roundings may matter.
Expr avoid_root(const Expr& test) {
  if (!is_comparison(test->op) || test->operands[0]->op != Op::Hypot || test->operands[1]->op != Op::Constant)
    return test;
  const Expr &length = test->operands[0], &bound = test->operands[1];
  const Expr &x = length->operands[0], &y = length->operands[1];
  if (x->op != Op::Variable || y->op != Op::Variable || !(bound->real > 0x1p-40 && bound->real < 0x1p40)) return test;
  const auto real = [&](double number) { return real_constant(length->type, number); };
  const double square = bound->real * bound->real;
  const Expr excess = make(Op::Sub, {make(Op::Fma, {x, x, make(Op::Mul, {y, y})}), real(square)});
  const Expr margin = real(square * (length->type == Scalar::Float64 ? 0x1p-44 : 0x1p-16));
  return make(Op::Select, {make(Op::Gt, {make(Op::Abs, {excess}), margin}), make(test->op, {excess, real(0)}),
                           make(test->op, {make(Op::Sub, {length, bound}), real(0)})});
}

}  // namespace

Expr reduce_strength(const Expr& value) {
  if (!is_integer(value->type)) return avoid_root(avoid_float64(value));
  switch (value->op) {
    case Op::FloorDiv:
    case Op::Mod: {
      const Expr reduced = reduce_division(value);
      return reduced->op == Op::Remainder ? as_mask(reduced) : reduced;
    }
    case Op::Remainder: {
      const Expr reduced = reduce_remainder(value, integer_value(value->operands[1]).value_or(0));
      return reduced == value ? as_mask(value) : reduced;
    }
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
