#include <numbers>

#include "codegen/llvm/maths/functions.h"
#include "codegen/llvm/wide_floats.h"

namespace lanewise::cpu::maths {
namespace {

Real within(Real x, double limit) { return at_most(at_least(x, -limit), limit); }

/// Past this, on either side, exp is 0 or infinite.
double largest_exponent(Real x) { return x.by_type(105, 746); }

/// x = n log(2) + rest, where the first part of the rest is exact.
struct Octaves {
  Rounded n;
  Real rough;

  Real rest() const { return fma(n.value, -kLn2.like(rough).low, rough); }
};

Octaves octaves_of(Real x) {
  const Rounded n = round_product(x, std::numbers::log2e);
  return {n, fma(n.value, -kLn2.like(x).high, x)};
}

Real small_expm1(Real x) { return fma(x * x, kExp(x), x); }

/// What exp(rest) has beyond 1 and the rough rest.
Real curve_of(const Octaves& octaves) {
  const Real rough = octaves.rough, square = rough * rough, series = kExp(rough);
  return fma(square, series, octaves.n.value * -kLn2.like(rough).low * fma(square, series, rough + 1));
}

/// With up = 2**n / 8 and down = 2**-n / 8, a quarter of cosh(x) is (up + down) cosh(rest) + (up - down) sinh(rest).
/// For sinh(x) the two factors change places. A quarter is finite wherever the whole is.
Real hyperbolic(Real x, bool is_cosine) {
  const Real a = at_most(abs(x), x.by_type(90, 711));
  const Octaves octaves = octaves_of(a);
  const Real rest = octaves.rest(), square = rest * rest;
  const auto [even, odd] = kExp.even_and_odd(square);
  const Real up = octaves.n.power_of_two(-3);
  const Real down = round_product(at_most(a, 30), -std::numbers::log2e).power_of_two(-3);
  const Real of_cosh = is_cosine ? up + down : up - down, of_sinh = is_cosine ? up - down : up + down;
  const Real curve = fma(of_sinh * rest, odd, of_cosh * even);
  if (is_cosine) return (up + fma(of_sinh, rest, fma(square, curve, down))) * 4;
  const Real result = (of_cosh + fma(of_sinh, rest, square * curve)) * 4;
  return select(a < 0x1p-30, x, times_sign_of(result, x));
}

/// All of C's rules for `pow`, given y log|x| and its exp, which are right for a finite `x` other than 0.
Real any_power(Real x, Real y, Real exponent, const Scaled& power) {
  const Real a = abs(x);
  exponent = select(a == 0, y * -kInfinity, select(a < kInfinity, exponent, y * a));
  const Real extreme = select(exponent < 0, 0, exponent * kInfinity);
  Real result = select(abs(exponent) < largest_exponent(x), power.value(), extreme);
  result = select((a == 1) | (y == 0), 1, select(x == x, result, x));
  const Real half = y * 0.5;
  const Truth is_whole = trunc(y) == y;
  result = select(is_whole & !(trunc(half) == half), times_sign_of(result, x), result);
  return select((x < 0) & (a < kInfinity) & !is_whole, kNotANumber, result);
}

}  // namespace

Real Scaled::value() const {
  const Use& use = mantissa.use();
  if (fills_wide_registers(use.builder, mantissa.in(use)))
    return {use, wide_scale(use.builder, mantissa.in(use), exponent.value.in(use))};
  // In two halves, so that each is a normal number even where the result is not.
  const Rounded half = round_product(exponent.value, 0.5);
  const Real first = mantissa * half.power_of_two();
  return first * Rounded{exponent.value, exponent.bits - half.bits}.power_of_two();
}

Scaled precise_exp(Pair x) {
  const auto [n, rest] = octaves_of(x.high);
  const Real excess = fma(n.value, -kLn2.like(rest).low, x.low);
  const Pair linear = ordered_sum(1, rest);
  const Real low = fma(rest * rest, kExp(rest), linear.low);
  return {linear.high + fma(linear.high + low, excess, low), n};
}

Real exp(Real x) {
  const Octaves octaves = octaves_of(within(x, largest_exponent(x)));
  return Scaled{small_expm1(octaves.rest()) + 1, octaves.n}.value();
}

Real exp2(Real x) {
  x = within(x, x.by_type(152, 1077));
  const Rounded n = round_product(x, 1);
  const Real rest = x - n.value;
  return Scaled{fma(rest, kPower(rest), 1), n}.value();
}

Real exp10(Real x) {
  x = within(x, x.by_type(46, 325));
  const Pair ln10 = kLn10.like(x), product = exact_product(x, ln10.high);
  return precise_exp({product.high, fma(x, ln10.low, product.low)}).value();
}

// Half of the result is computed, which is finite wherever the whole is.
Real expm1(Real x) {
  const auto [n, rest] = octaves_of(at_most(at_least(x, -40), x.by_type(89, 710)));
  const Real low = curve_of({n, rest});
  const Real scale = n.power_of_two(-1);
  const Real half = fma(scale, low, fma(scale, rest, scale - 0.5));
  return select(abs(x) < 0x1p-60, x, half + half);
}

Real sinh(Real x) { return hyperbolic(x, false); }
Real cosh(Real x) { return hyperbolic(x, true); }

Real tanh(Real x) {
  const Real a = at_most(abs(x), 20);
  const Octaves octaves = octaves_of(a + a);
  const Real scale = octaves.n.power_of_two();
  if (x.is_single()) {
    const Real excess = fma(small_expm1(octaves.rest()), scale, scale - 1);
    return times_sign_of(excess / (excess + 2), x);
  }
  // CUDA promises a unit less in float64, so there the quotient makes up for the roundings of its two sides.
  const Real head = fma(scale, octaves.rough, scale - 1);
  const Pair excess = ordered_sum(head, fma(scale, curve_of(octaves), fma(scale, octaves.rough, scale - 1 - head)));
  const Pair sum = ordered_sum(2, excess.high);
  const Real inverse = 1 / sum.high, guess = excess.high * inverse;
  const Real lack = fma(-guess, sum.low + excess.low, fma(-guess, sum.high, excess.high) + excess.low);
  return times_sign_of(fma(lack, inverse, guess), x);
}

Real pow(Real x, Real y) {
  const Pair logarithm = precise_log(abs(x)), exponent = exact_product(y, logarithm.high);
  const Scaled power = precise_exp({exponent.high, fma(y, logarithm.low, exponent.low)});
  const Truth is_ordinary = (x > 0) & (x < kInfinity) & (abs(exponent.high) < x.by_type(86, 707));
  const Real ordinary = (power.mantissa.bits() + (power.exponent.bits << x.fraction_bits())).real();
  return shortcut(is_ordinary, ordinary, [&] { return any_power(x, y, exponent.high, power); });
}

}  // namespace lanewise::cpu::maths
