#include <array>
#include <cmath>
#include <numbers>

#include "codegen/llvm/maths/functions.h"

namespace lanewise::cpu::maths {
namespace {

/// From this on, the gamma functions use Stirling's series.
double least_for_stirling(Real x) { return x.by_type(4.25, 8.25); }

/// gamma(x) is gamma(2 + rest) times a factor, or divided by it.
struct Recurrence {
  Real rest, factor;
  Truth divides;
};

Recurrence recurrence_of(Real x) {
  x = at_most(x, least_for_stirling(x));
  const Real whole = floor(x + 0.75), rest = x - whole;
  const Truth divides = whole < 2;
  Real factor = select(divides, select(whole < 1, fma(x, x, x), x), 1);
  for (int step = 2; step + 1 < least_for_stirling(x); ++step)
    factor = select(whole > step, factor * (rest + step), factor);
  return {rest, factor, divides};
}

// In float64, polynomials for the error functions would have forty terms. So they start from the nearest row of a
// table.
constexpr int kRowsInUnit = 128, kRows = 1024;
constexpr double kLastRow = (kRows - 1.0) / kRowsInUnit;
using Rows = std::array<Row, kRows>;

/// The function's values, and its slopes, which have that `sign`.
Rows tabulate(long double (*function)(long double), int sign) {
  Rows rows;
  for (int row = 0; row < kRows; ++row) {
    const long double x = static_cast<long double>(row) / kRowsInUnit;
    rows[row] = {static_cast<double>(function(x)),
                 static_cast<double>(2 * sign * std::numbers::inv_sqrtpi_v<long double> * std::exp(-x * x))};
  }
  return rows;
}

/// From r to r + d, the slope's mean over its first value is the sum of (-2rd)**j (-dd)**k / (j! k! (j + 2k + 1)).
/// `terms` has, for each k, how many values of j count.
Real continue_from_table(Real x, const char* name, const Rows& rows, std::array<int, 4> terms) {
  const Real a = at_most(abs(x), kLastRow);
  const Rounded row = round_product(a, kRowsInUnit);
  const Real d = fma(row.value, -1.0 / kRowsInUnit, a), product = (a - d) * d, square = d * d;
  const auto coefficient = [](int j, int k) {
    if (j + k == 0) return 0.0;
    return std::pow(-2, j) * std::pow(-1, k) / (std::tgamma(j + 1) * std::tgamma(k + 1) * (j + 2 * k + 1));
  };
  Real sum = 0;
  for (int k = std::ssize(terms) - 1; k >= 0; --k) {
    Real part = coefficient(terms[k] - 1, k);
    for (int j = terms[k] - 2; j >= 0; --j) part = fma(part, product, coefficient(j, k));
    sum = k == std::ssize(terms) - 1 ? part : fma(sum, square, part);
  }
  const auto [value, slope] = look_up(name, rows, row.bits);
  return fma(slope, fma(d, sum, d), value);
}

}  // namespace

Real erf(Real x) {
  if (!x.is_single()) {
    static const Rows rows = tabulate(::erfl, 1);
    return times_sign_of(continue_from_table(x, "erf.rows", rows, {6, 4, 2, 1}), x);
  }
  const Real a = at_most(abs(x), 4);
  const Real small = fma(a, kErfSmall(a * a), a);
  const Real exponent = kErfLarge(a - 1);
  const Rounded n = round_product(exponent, 1);
  const Real rest = exponent - n.value;
  const Real large = fma(-fma(rest, kRoughPower(rest), 1), n.power_of_two(), 1);
  return times_sign_of(select(a > 1, large, small), x);
}

Real erfc(Real x) {
  if (!x.is_single()) {
    static const Rows rows = tabulate(::erfcl, -1);
    const Real result = continue_from_table(x, "erfc.rows", rows, {8, 6, 4, 1});
    return or_library(!(x > kLastRow), select(x < 0, 2 - result, result));
  }
  // erfc(a) = exp(-a * a) u G(1 - 4u), where u = 1 / (a + 2).
  const Real a = at_most(abs(x), 10.5);
  const Pair sum = ordered_sum(2, a), square = exact_product(-a, a);
  const Real u = 1 / sum.high, t = fma(u, -4, 1);
  // The rounding of u is made up for in the exponent. The line is near the slope of log(u G) against log(u).
  const Real lack = fma(-u, sum.low, fma(-u, sum.high, 1));
  Scaled tail = precise_exp({square.high, fma(lack, fma(t, -0.63, 1.65), square.low)});
  tail.mantissa = tail.mantissa * (u * kErfc(t));
  const Real result = tail.value();
  return select(x < 0, 2 - result, result);
}

Real tgamma(Real x) {
  const Truth is_large = x >= least_for_stirling(x);
  const auto [rest, factor, divides] = recurrence_of(x);
  const Real z = at_most(x, x.by_type(36, 172));
  const Real inverse = 1 / select(is_large, z, factor);

  // log(gamma(z)) = (z - 1/2) log(z) - z + log(2 pi) / 2 + series, with each term smaller than the sum before it.
  const Real less = z - 0.5;
  const Pair logarithm = precise_log(z), product = exact_product(less, logarithm.high);
  const Pair constant = kLogRootTwoPi.like(x), first = ordered_sum(product.high, -z);
  const Pair second = ordered_sum(first.high, constant.high);
  const Pair third = ordered_sum(second.high, inverse * kStirling(inverse * inverse));
  const Real low = fma(less, logarithm.low, product.low) + (first.low + constant.low) + (second.low + third.low);

  const Real near_two = rest * kLogGamma(rest);
  const Real power = precise_exp({select(is_large, third.high, near_two), select(is_large, low, 0)}).value();
  return or_library(x > 0x1p-60, power * select(is_large, 1, select(divides, inverse, factor)));
}

Real lgamma(Real x) {
  const Truth is_large = x >= least_for_stirling(x);
  const auto [rest, factor, divides] = recurrence_of(x);
  const Pair logarithm = log_in_parts(select(is_large, x, factor));
  const Real sign = select(divides, -1, 1);
  const Real small = fma(sign, logarithm.low, fma(rest, kLogGamma(rest), sign * logarithm.high));
  const Real inverse = 1 / x;
  const Real series = fma(inverse, kStirling(inverse * inverse), kLogRootTwoPi.high - 0.5);
  const Real large = fma(x - 0.5, logarithm.high - 1 + logarithm.low, series);
  return or_library((x > 0) & (x < kInfinity), select(is_large, large, small));
}

}  // namespace lanewise::cpu::maths
