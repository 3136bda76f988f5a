#include <cmath>
#include <numbers>
#include <utility>

#include "codegen/llvm/maths/functions.h"
#include "codegen/llvm/wide_floats.h"

namespace lanewise::cpu::maths {
namespace {

/// A positive number as 2**n * (1 + f), with 1 + f between the square roots of 1/2 and 2.
struct Split {
  Real n, f;
  Bits moved;  ///< Its exponent is n.
};

Bits fraction_mask(Real x) { return (uint64_t{1} << x.fraction_bits()) - 1; }

/// The exponent in `bits` becomes a float as the last bits of a large one. `shift` is added where `is_shifted`.
Real exponent_of(Bits bits, Truth is_shifted, int shift) {
  const Real model = bits.real();
  const double large = std::ldexp(1, model.fraction_bits()), zero = large + model.bias();
  const Real biased = ((bits >> model.fraction_bits()) | model.like(large).bits()).real();
  return biased - (shift == 0 ? Real(zero) : select(is_shifted, zero - shift, zero));
}

Split split_normal(Real x, Truth is_shifted, int shift) {
  const Bits lowest = x.like(std::numbers::sqrt2 / 2).bits();
  const Bits moved = x.bits() + (x.like(1).bits() - lowest);
  return {exponent_of(moved, is_shifted, shift), ((moved & fraction_mask(x)) + lowest).real() - 1, moved};
}

Truth is_subnormal(Real x) { return x < std::ldexp(1, 1 - x.bias()); }
Real made_normal(Real x) { return select(is_subnormal(x), x * std::ldexp(1, x.fraction_bits()), x); }

/// The `n` and `f` of any positive number.
std::pair<Real, Real> split(Real x) {
  const Use& use = x.use();
  if (!fills_wide_registers(use.builder, x.in(use))) {
    const Split parts = split_normal(made_normal(x), is_subnormal(x), -x.fraction_bits());
    return {parts.n, parts.f};
  }
  const Real mantissa(use, wide_mantissa(use.builder, x.in(use))), n(use, wide_exponent(use.builder, x.in(use)));
  const Truth is_high = mantissa >= std::numbers::sqrt2;
  return {select(is_high, n + 1, n), select(is_high, mantissa * 0.5, mantissa) - 1};
}

/// log(1 + f) = f + s * factor.
struct Series {
  Real s, factor;
};

Series series_of(Real f) {
  const Real s = f / (f + 2), square = s * s;
  return {s, fma(square, kLog(square), -f)};
}

/// `result`, or what a logarithm gives for an `x` that is not finite and above 0.
Real with_edges(Real x, Real result) {
  return select(x <= 0, select(x == 0, -kInfinity, kNotANumber), select(x < kInfinity, result, x));
}

/// log(sum.high + sum.low), plus log(2) where `is_halved`. The high part must be a normal number.
Real log_of_sum(Pair sum, Truth is_halved, int shift = 1) {
  const auto [n, f, moved] = split_normal(sum.high, is_halved, shift);
  const auto [s, factor] = series_of(f);
  const Pair ln2 = kLn2.like(f);
  // The low part is divided by the high one, roughly. For the largest numbers the scale comes out as 0 or -inf.
  const Bits one = f.like(1).bits();
  const Real scale = at_least((one + one - (moved & f.like(kInfinity).bits())).real(), 0);
  const Real low = fma(sum.low * scale, fma(s, -2, 1), n * ln2.low);
  return fma(n, ln2.high, f + fma(s, factor, low));
}

/// Past this, the square root of x * x + 1 or x * x - 1 is x.
constexpr double kHuge = 0x1p30;

}  // namespace

Pair log_in_parts(Real x) {
  const auto [n, f] = split(x);
  const auto [s, factor] = series_of(f);
  const Pair ln2 = kLn2.like(x);
  return {fma(n, ln2.high, f), fma(s, factor, n * ln2.low)};
}

// With s = 2f / (2 + f), log(1 + f) = s + s**3 / 12 + ..., and those two terms are kept as pairs.
Pair precise_log(Real x) {
  const auto [n, f] = split(x);
  const Real half = f * 0.5, inverse = 1 / (half + 1);
  const Real s = f * inverse, s_low = fma(-s, half, f - s) * inverse;
  const Pair square = exact_product(s, s), cube = exact_product(s, square.high);
  const Pair twelfth = kTwelfth.like(x), ln2 = kLn2.like(x);
  const Real head = fma(cube.high, twelfth.high, s), whole = fma(n, ln2.high, head);

  Real low = fma(cube.high, twelfth.high, s - head);
  low = fma(s_low, fma(square.high, 0.256, 1), low);  // The slope, 1 / (1 - s * s / 4), need only be rough.
  low = fma(fma(s, square.low, cube.low), twelfth.high, low);
  low = fma(n, ln2.low, low + (fma(n, ln2.high, -whole) + head));
  return ordered_sum(whole, fma(cube.high, fma(square.high, kPreciseLog(square.high), twelfth.low), low));
}

Real log(Real x) {
  const auto [n, f] = split(x);
  const auto [s, factor] = series_of(f);
  const Pair ln2 = kLn2.like(x);
  return with_edges(x, fma(n, ln2.high, f + fma(s, factor, n * ln2.low)));
}

Real log2(Real x) {
  const auto [n, f] = split(x);
  const auto [s, factor] = series_of(f);
  const Pair scale = kLog2OfE.like(x);
  return with_edges(x, n + fma(f, scale.high, fma(s * scale.high, factor, f * scale.low)));
}

Real log10(Real x) {
  const auto [n, f] = split(x);
  const auto [s, factor] = series_of(f);
  const Pair scale = kLog10OfE.like(x), octave = kLog10Of2.like(x);
  const Real low = fma(s * factor, scale.high, fma(f, scale.low, n * octave.low));
  return with_edges(x, fma(n, octave.high, fma(f, scale.high, low)));
}

Real log1p(Real x) {
  const Real sum = x + 1;
  const Truth is_zero = x == 0;
  return select(is_zero, x, with_edges(sum, log_of_sum({sum, x - (sum - 1)}, is_zero, 0)));
}

Real logb(Real x) {
  const Real a = abs(x), exponent = exponent_of(made_normal(a).bits(), is_subnormal(a), -x.fraction_bits());
  return select(a == 0, -kInfinity, select(a < kInfinity, exponent, a));
}

Real asinh(Real x) {
  const Real a = abs(x), root = sqrt(fma(a, a, 1));
  const Pair sum = ordered_sum(root, a);
  // What the root lacks matters only when it is near 1, where negating its exponent and fraction inverts it well.
  const Real half_inverse = (x.like(1).bits() + x.like(0.5).bits() - root.bits()).real();
  const Real low = fma(fma(a, a, fma(-root, root, 1)), half_inverse, sum.low);
  const Truth is_huge = a > kHuge;
  const Real result = log_of_sum({select(is_huge, a, sum.high), select(is_huge, 0, low)}, is_huge);
  return select(a < kInfinity, times_sign_of(result, x), x);
}

Real acosh(Real x) {
  const Pair sum = ordered_sum(x, sqrt(fma(x, x, -1)));
  const Truth is_huge = x > kHuge;
  const Real result = log_of_sum({select(is_huge, x, sum.high), select(is_huge, 0, sum.low)}, is_huge);
  return select(x < 1, kNotANumber, select(x < kInfinity, result, x));
}

// With 2**n near (1 + a) / (1 - a), atanh(a) = n log(2) / 2 + atanh(s), and s takes a single division.
Real atanh(Real x) {
  const Real a = abs(x);
  const Bits ratio = (1 + a).bits() - (1 - a).bits() + x.like(1.5).bits();
  const Real n = exponent_of(ratio, a == 0, 0), power = (ratio & x.like(kInfinity).bits()).real();
  const Real more = 1 + power, less = 1 - power;
  // Near 1 those two are rounded, so there the quotient is written in terms of a - 1.
  const Truth is_high = a > 0.5;
  const Real b = select(is_high, a - 1, a);
  const Real s = fma(b, more, select(is_high, 2, less)) / fma(b, less, select(is_high, 2, more));
  const Real square = s * s;
  const Pair half_ln2 = Constant{kLn2.high / 2, kLn2.low / 2}.like(x);
  const Real result = fma(n, half_ln2.high, s) + fma(s * square, kAtanh(square), n * half_ln2.low);
  return times_sign_of(select(a < 1, result, select(a == 1, kInfinity, kNotANumber)), x);
}

}  // namespace lanewise::cpu::maths
