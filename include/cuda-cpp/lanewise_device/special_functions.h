// The maths functions that CUDA adds to C's. Most are there for the host too.
#pragma once

#include <math.h>

#include "maths.h"

namespace __lanewise {

constexpr double kPi = 3.14159265358979323846, kRootOfTwo = 1.41421356237309504880;
constexpr double kSlopeOfErf = 1.12837916709551257390;  // 2 / sqrt(pi)

/// sin(pi * x) or cos(pi * x). Taking whole and half turns off first is exact, and makes the zeros exact too.
template <class Real>
__host__ __device__ Real half_turns(Real x, bool cosine) {
  const Real whole = std::rint(x), rest = cosine ? Real(0.5) - std::fabs(x - whole) : x - whole;
  const Real value = std::sin(Real(kPi) * rest), half = whole * Real(0.5);
  return rest == 0 ? std::copysign(Real(0), cosine ? 1 : x) : std::floor(half) == half ? value : -value;
}

/// The x >= 0 whose erf is `inner` and whose erfc is `outer`. Of the two, which add up to 1, the smaller is trusted.
__LANEWISE_WEAK __host__ __device__ double inverse_error(double inner, double outer) {
  const bool is_central = inner < outer;
  // Winitzki's approximation is within 0.3%, and each of Halley's steps triples the correct digits.
  constexpr double kShape = 0.147;
  const double logarithm = is_central ? ::log1p(-inner * inner) : ::log(outer * (1 + inner));
  const double shift = 2 / (kPi * kShape) + logarithm / 2;
  double x = inner < 0.01 ? inner / kSlopeOfErf : ::sqrt(::sqrt(shift * shift - logarithm / kShape) - shift);
  for (int step = 0; step < 3; ++step) {
    const double excess = is_central ? ::erf(x) - inner : outer - ::erfc(x);
    x -= excess / (kSlopeOfErf * ::exp(-x * x) + x * excess);
  }
  return outer == 0 ? __builtin_inf() : x;
}

__LANEWISE_WEAK __host__ __device__ double inverse_erfc(double y) {
  return ::copysign(inverse_error(::fabs(1 - y), y > 1 ? 2 - y : y), 1 - y);
}

__LANEWISE_WEAK __host__ __device__ double scaled_erfc(double x) {
  if (x > 25) {
    double series = 1;
    for (int k = 15; k > 0; k -= 2) series = 1 - series * k / (2 * x * x);
    return kSlopeOfErf / 2 * series / x;
  }
  // The exponential would magnify the rounding of the square.
  const double square = x * x;
  return x < -27 ? __builtin_inf() : ::exp(square) * (1 + ::fma(x, x, -square)) * ::erfc(x);
}

__LANEWISE_WEAK __host__ __device__ double normal_distribution(double x) {
  // In the tail, erfc would magnify the rounding of its argument, so what that lost is put back to first order.
  const double z = x * (-kRootOfTwo / 2), lost = ::fma(x, -kRootOfTwo / 2, -z) + x * 4.8336466567264565e-17;
  return ::erfc(z) / 2 * (z > 1 && z < 30 ? 1 - 2 * z * lost : 1);
}

/// The modified Bessel function of order 0 or 1, by its power series or, far out, its asymptotic one.
__LANEWISE_WEAK __device__ double modified_bessel(int order, double x) {
  const double size = fabs(x);
  const bool is_near = size < 20;
  double term = 1, sum = 1;
  for (int k = 1; k < 40; ++k) {
    term *= is_near ? size * size / (4 * k * (k + order)) : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    sum += term;
  }
  const double root = exp(size / 2);
  const double value = is_near      ? sum * (order == 0 ? 1 : size / 2)
                       : size > 720 ? __builtin_inf()
                                    : root * (sum / sqrt(2 * kPi * size)) * root;
  return order == 0 ? value : copysign(value, x);
}

/// Steps a Bessel function up from its orders 0 and 1 to the order `n`.
__LANEWISE_WEAK __device__ double raise_order(int n, double x, double lower, double upper) {
  for (int k = 1; k < n && is_finite(upper); ++k) {
    const double next = 2.0 * k / x * upper - lower;
    lower = upper;
    upper = next;
  }
  return n < 0 ? __builtin_nan("") : n == 0 ? lower : upper;
}

__LANEWISE_WEAK __device__ double bessel_j(int n, double x) {
  const double first = j0(x), second = j1(x);
  if (n < 2 || !(fabs(x) <= n)) return raise_order(n, x, first, second);
  // Upwards is unstable here. The ratios of successive orders come from a continued fraction.
  double ratio = 0, product = 1;
  for (int k = n + 20 + int(10 * cbrt(double(n))); k > 1; --k) {
    ratio = x / (2.0 * k - x * ratio);
    if (k <= n) product *= ratio;
  }
  return product * (fabs(second) > fabs(first) ? second : first * x / (2 - x * ratio));
}

template <class Real>
__device__ Real length(int count, const Real* parts) {
  double total = 0;
  for (int k = 0; k < count; ++k) total = hypot(total, double(parts[k]));
  return total;
}

}  // namespace __lanewise

// Each of these has a name for double, the same with an "f" for float, and an overload of the first for float.
#define __LANEWISE_FAMILY(where, name, parameters, ...)                         \
  __LANEWISE_WEAK where double name parameters(double) { return __VA_ARGS__; }  \
  __LANEWISE_WEAK where float name##f parameters(float) { return __VA_ARGS__; } \
  __LANEWISE_WEAK where float name parameters(float) { return __VA_ARGS__; }
#define __LANEWISE_X(real) (real x)
#define __LANEWISE_XY(real) (real x, real y)
#define __LANEWISE_XYZ(real) (real x, real y, real z)
#define __LANEWISE_XYZW(real) (real x, real y, real z, real w)
#define __LANEWISE_NX(real) (int n, real x)
#define __LANEWISE_PARTS(real) (int count, const real* parts)
#define __LANEWISE_ANYWHERE(name, ...) __LANEWISE_FAMILY(__host__ __device__, name, __LANEWISE_X, __VA_ARGS__)
__LANEWISE_ANYWHERE(rsqrt, 1 / std::sqrt(x))
__LANEWISE_ANYWHERE(rcbrt, 1 / ::cbrt(double(x)))
__LANEWISE_ANYWHERE(sinpi, __lanewise::half_turns(x, false))
__LANEWISE_ANYWHERE(cospi, __lanewise::half_turns(x, true))
__LANEWISE_ANYWHERE(erfinv, ::copysign(__lanewise::inverse_error(::fabs(double(x)), 1 - ::fabs(double(x))), double(x)))
__LANEWISE_ANYWHERE(erfcinv, __lanewise::inverse_erfc(x))
__LANEWISE_ANYWHERE(erfcx, __lanewise::scaled_erfc(x))
__LANEWISE_ANYWHERE(normcdf, __lanewise::normal_distribution(x))
__LANEWISE_ANYWHERE(normcdfinv, 0 - __lanewise::kRootOfTwo * __lanewise::inverse_erfc(2.0 * x))
__LANEWISE_FAMILY(__device__, cyl_bessel_i0, __LANEWISE_X, __lanewise::modified_bessel(0, x))
__LANEWISE_FAMILY(__device__, cyl_bessel_i1, __LANEWISE_X, __lanewise::modified_bessel(1, x))
__LANEWISE_FAMILY(__device__, jn, __LANEWISE_NX, __lanewise::bessel_j(n, x))
__LANEWISE_FAMILY(__device__, yn, __LANEWISE_NX, __lanewise::raise_order(n, x, y0(double(x)), y1(double(x))))
__LANEWISE_FAMILY(__device__, rhypot, __LANEWISE_XY, 1 / hypot(double(x), double(y)))
__LANEWISE_FAMILY(__device__, norm3d, __LANEWISE_XYZ, hypot(hypot(double(x), double(y)), double(z)))
__LANEWISE_FAMILY(__device__, rnorm3d, __LANEWISE_XYZ, 1 / norm3d(double(x), double(y), double(z)))
__LANEWISE_FAMILY(__device__, norm4d, __LANEWISE_XYZW, hypot(hypot(double(x), double(y)), hypot(double(z), double(w))))
__LANEWISE_FAMILY(__device__, rnorm4d, __LANEWISE_XYZW, 1 / norm4d(double(x), double(y), double(z), double(w)))
__LANEWISE_FAMILY(__device__, norm, __LANEWISE_PARTS, __lanewise::length(count, parts))
__LANEWISE_FAMILY(__device__, rnorm, __LANEWISE_PARTS, 1 / __lanewise::length(count, parts))
#undef __LANEWISE_ANYWHERE
#undef __LANEWISE_PARTS
#undef __LANEWISE_NX
#undef __LANEWISE_XYZW
#undef __LANEWISE_XYZ
#undef __LANEWISE_XY
#undef __LANEWISE_X
#undef __LANEWISE_FAMILY

template <class Real>
__host__ __device__ void sincospi(typename __lanewise::Identity<Real>::type x, Real* sine, Real* cosine) {
  *sine = sinpi(x);
  *cosine = cospi(x);
}
__LANEWISE_WEAK __host__ __device__ void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
__LANEWISE_WEAK __host__ __device__ void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

__LANEWISE_WEAK __host__ __device__ float exp10(float x) { return exp10f(x); }
__LANEWISE_WEAK __host__ __device__ float j0(float x) { return j0f(x); }
__LANEWISE_WEAK __host__ __device__ float j1(float x) { return j1f(x); }
__LANEWISE_WEAK __host__ __device__ float y0(float x) { return y0f(x); }
__LANEWISE_WEAK __host__ __device__ float y1(float x) { return y1f(x); }
