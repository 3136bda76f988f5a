#include <array>
#include <numbers>

#include "codegen/llvm/maths/functions.h"

namespace lanewise::cpu::maths {
namespace {

/// Terms that add up to pi / 2.
std::array<double, 3> quarter_turn(Real x) {
  if (x.is_single()) return {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
  return {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
}

/// Whether three terms reduce the angle accurately.
Truth is_moderate(Real x) { return !(abs(x) > x.by_type(1e5, 1e9)); }

/// The lowest bit of `bits`, as the sign of a float.
Real low_bit_as_sign(Bits bits) { return (bits << (bits.real().size_in_bits() - 1)).real(); }

Real sine(Real x, bool is_cosine) {
  Real rest = abs(x);
  const Rounded n = round_product(rest, 2 / std::numbers::pi);
  for (const double term : quarter_turn(x)) rest = fma(n.value, -term, rest);
  const Real square = rest * rest;
  const Real sin = fma(rest * square, kSin(square), rest);
  const Real cos = fma(square, fma(square, kCos(square), -0.5), 1);
  const Bits quadrant = is_cosine ? n.bits + 1 : n.bits;
  const Real result = select(has_sign_bit(low_bit_as_sign(quadrant)), cos, sin);
  const Bits sign = quadrant << (x.size_in_bits() - 2);
  return or_library(is_moderate(x), times_sign_of(result, (is_cosine ? sign : sign ^ x.bits()).real()));
}

/// turns * pi / 2 + t + t * square * series(square). Only the small part of that is rounded twice.
Real turned(Real turns, Real t, Real square, const Polynomial& series) {
  const Pair quarter = kHalfPi.like(t);
  return fma(turns, quarter.high, t) + fma(t * square, series(square), turns * quarter.low);
}

/// Past 1/2, acos(a) = 2 asin(root / 2), where root**2 = 2 - 2a.
struct Chord {
  Truth is_far;
  Real root, square;  ///< The square is that of the argument of the series.
};

Chord chord_of(Real x) {
  const Real a = abs(x);
  const Truth is_far = a > 0.5;
  return {is_far, sqrt(fma(a, -2, 2)), select(is_far, fma(a, -0.5, 0.5), a * a)};
}

/// A point that has been turned back by 0, 1/2 or 1 quarter turns, so that its slope is at most 1/2.
struct Direction {
  Real up, across, turns;
};

Direction direction_of(Real up, Real across, Truth rises, Truth is_steep) {
  return {select(is_steep, 0, up) - select(rises, across, 0), select(is_steep, 0, across) + select(rises, up, 0),
          select(rises, 0.5, 0) + select(is_steep, 0.5, 0)};
}

// Lambert's continued fraction, cut short: tan(x) = (x + x**3 above(x**2)) / (1 + x**2 below(x**2)).
constexpr double kTanAbove32[] = {1.0 / 945, -105.0 / 945}, kTanBelow32[] = {15.0 / 945, -420.0 / 945};
constexpr double kTanScale = 34459425;
constexpr double kTanAbove64[] = {1 / kTanScale, -990 / kTanScale, 135135 / kTanScale, -4729725 / kTanScale};
constexpr double kTanBelow64[] = {45 / kTanScale, -13860 / kTanScale, 945945 / kTanScale, -16216200 / kTanScale};
constexpr Polynomial kTanAbove = {kTanAbove32, kTanAbove64}, kTanBelow = {kTanBelow32, kTanBelow64};

}  // namespace

Real sin(Real x) { return sine(x, false); }
Real cos(Real x) { return sine(x, true); }

Real tan(Real x) {
  const Real a = abs(x);
  const Rounded n = round_product(a, 2 / std::numbers::pi);
  const std::array<double, 3> terms = quarter_turn(x);
  const Real rough = fma(n.value, -terms[0], a);
  const Pair middle = exact_product(n.value, -terms[1]), rest = ordered_sum(rough, middle.high);
  const Real excess = fma(n.value, -terms[2], rest.low + middle.low), square = rest.high * rest.high;
  // The line is near the tangent's slope times `below`.
  const Real above = rest.high + fma(rest.high * square, kTanAbove(square), excess * fma(square, 0.7, 1));
  const Real below = fma(square, kTanBelow(square), 1);
  const Real odd = low_bit_as_sign(n.bits);
  const Real result = select(has_sign_bit(odd), below, above) / select(has_sign_bit(odd), above, below);
  return or_library(is_moderate(x), times_sign_of(result, (odd.bits() ^ x.bits()).real()));
}

Real asin(Real x) {
  const auto [is_far, root, square] = chord_of(x);
  return times_sign_of(turned(select(is_far, 1, 0), select(is_far, -root, abs(x)), square, kAsin), x);
}

Real acos(Real x) {
  const auto [is_far, root, square] = chord_of(x);
  return turned(select(is_far, select(x < 0, 2, 0), 1), select(is_far, times_sign_of(root, x), -x), square, kAsin);
}

Real atan(Real x) {
  const Real a = abs(x);
  const Direction direction = direction_of(a, 1, a > 0.5, a > 2);
  const Real t = direction.up / direction.across;
  return times_sign_of(turned(direction.turns, t, t * t, kAtan), x);
}

Real atan2(Real y, Real x) {
  const Real across = abs(x), up = abs(y);
  const Direction direction = direction_of(up, across, up + up > across, up > across + across);
  // Two zeros give 0.
  const Real t = times_sign_of(direction.up / select(direction.across == 0, 1, direction.across), x);
  const Real turns = times_sign_of(direction.turns, x) + select(has_sign_bit(x), 2, 0);
  return or_library(direction.across < kInfinity, times_sign_of(turned(turns, t, t * t, kAtan), y));
}

}  // namespace lanewise::cpu::maths
