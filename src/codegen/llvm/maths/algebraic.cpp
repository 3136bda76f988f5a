#include <cmath>

#include "codegen/llvm/maths/functions.h"

namespace lanewise::cpu::maths {
namespace {

/// Below this, a quotient's last place is less than a half.
double largest_quotient(Real x) { return std::ldexp(1, x.fraction_bits() - 1); }

}  // namespace

Real cbrt(Real x) {
  // The last step needs room below its argument, for an exact difference.
  const Truth is_tiny = abs(x) < x.by_type(0x1p-90, 0x1p-900);
  const Real a = select(is_tiny, abs(x) * 0x1p120, abs(x));
  // A float's bits are roughly its logarithm, so minus a third of them gives the root's inverse to 4%.
  const int half = x.size_in_bits() / 2;
  const uint64_t third = (uint64_t{1} << half) / 3;
  const Bits one = x.like(1).bits();
  Real inverse = (x.like(0.967).bits() + (one >> half) * third - (a.bits() >> half) * third).real();
  // (1 - lack)**(-1/3) = 1 + lack / 3 + 2 lack**2 / 9 + 14 lack**3 / 81 + ...
  const auto lack_of = [&] { return fma(a * -inverse, inverse * inverse, 1); };
  const Real lack = lack_of();
  inverse = fma(inverse * lack, fma(lack, fma(lack, 14.0 / 81, 2.0 / 9), 1.0 / 3), inverse);
  if (!x.is_single()) inverse = fma(inverse * (1.0 / 3), lack_of(), inverse);
  const Real square = inverse * inverse, guess = a * square;
  const Real root = fma(fma(-guess, guess * guess, a), square * (1.0 / 3), guess);
  return select((a > 0) & (a < kInfinity), times_sign_of(select(is_tiny, root * 0x1p-40, root), x), x);
}

Real hypot(Real x, Real y) {
  const Real a = abs(x), b = abs(y);
  const Truth is_swapped = a < b;
  const Real larger = select(is_swapped, b, a), smaller = select(is_swapped, a, b);
  const auto length = [](Real p, Real q) { return sqrt(fma(p, p, q * q)); };
  const double limit = x.by_type(0x1p40, 0x1p400), step = x.by_type(0x1p90, 0x1p600);
  const Truth is_huge = larger > limit, is_tiny = larger < 1 / limit;
  const Real scale = select(is_huge, 1 / step, select(is_tiny, step, 1));
  const Bits one = x.like(1).bits();
  const Real result = length(larger * scale, smaller * scale) * (one + one - scale.bits()).real();
  return select((a == kInfinity) | (b == kInfinity), kInfinity, result);
}

// The rounded quotient is right or one too large, and what is left is exact either way.
Real fmod(Real x, Real y) {
  const Real a = abs(x), b = abs(y), quotient = trunc(a / b), rest = fma(-quotient, b, a);
  const Truth is_ordinary = (quotient < largest_quotient(x)) & (b < kInfinity);
  return or_library(is_ordinary, times_sign_of(select(rest < 0, rest + b, rest), x));
}

Real remainder(Real x, Real y) {
  const Real a = abs(x), b = abs(y), quotient = rint(a / b), rest = fma(-quotient, b, a);
  const Truth is_ordinary = (quotient < largest_quotient(x)) & (abs(rest + rest) <= b);
  return or_library(is_ordinary, times_sign_of(rest, x));
}

Real nextafter(Real x, Real y) {
  const Real next = select((x < y) ^ has_sign_bit(x), (x.bits() + 1).real(), (x.bits() - 1).real());
  const Real least = ((y.bits() & x.like(-0.0).bits()) | 1).real();
  return select((x < y) | (y < x), select(x == 0, least, next), select(x == y, y, kNotANumber));
}

Real ldexp(Real x, Real n) { return or_library(abs(n) < x.bias(), x * round_product(n, 1).power_of_two()); }

}  // namespace lanewise::cpu::maths
