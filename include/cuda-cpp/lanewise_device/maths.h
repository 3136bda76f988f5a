// C's maths functions on the device, and the fast intrinsics.
//
// These overload the C library's by where they run. <cmath>'s overloads are constexpr, which makes them device
// functions too, and they call builtins that the front end sends here.
#pragma once

#include "primitives.h"

#define __LANEWISE_UNARY(name, op)                                                 \
  __device__ inline double name(double x) { return __lanewise_op<double>(op, x); } \
  __device__ inline float name##f(float x) { return __lanewise_op<float>(op, x); }
#define __LANEWISE_BINARY(name, op)                                                             \
  __device__ inline double name(double x, double y) { return __lanewise_op<double>(op, x, y); } \
  __device__ inline float name##f(float x, float y) { return __lanewise_op<float>(op, x, y); }
__LANEWISE_UNARY(sqrt, "sqrt")
__LANEWISE_UNARY(cbrt, "cbrt")
__LANEWISE_UNARY(floor, "floor")
__LANEWISE_UNARY(ceil, "ceil")
__LANEWISE_UNARY(trunc, "trunc")
__LANEWISE_UNARY(rint, "rint")
__LANEWISE_UNARY(round, "round")
__LANEWISE_UNARY(exp, "exp")
__LANEWISE_UNARY(exp2, "exp2")
__LANEWISE_UNARY(exp10, "exp10")
__LANEWISE_UNARY(expm1, "expm1")
__LANEWISE_UNARY(log, "log")
__LANEWISE_UNARY(log2, "log2")
__LANEWISE_UNARY(log10, "log10")
__LANEWISE_UNARY(log1p, "log1p")
__LANEWISE_UNARY(logb, "logb")
__LANEWISE_UNARY(sin, "sin")
__LANEWISE_UNARY(cos, "cos")
__LANEWISE_UNARY(tan, "tan")
__LANEWISE_UNARY(asin, "asin")
__LANEWISE_UNARY(acos, "acos")
__LANEWISE_UNARY(atan, "atan")
__LANEWISE_UNARY(sinh, "sinh")
__LANEWISE_UNARY(cosh, "cosh")
__LANEWISE_UNARY(tanh, "tanh")
__LANEWISE_UNARY(asinh, "asinh")
__LANEWISE_UNARY(acosh, "acosh")
__LANEWISE_UNARY(atanh, "atanh")
__LANEWISE_UNARY(erf, "erf")
__LANEWISE_UNARY(erfc, "erfc")
__LANEWISE_UNARY(lgamma, "lgamma")
__LANEWISE_UNARY(j0, "j0")
__LANEWISE_UNARY(j1, "j1")
__LANEWISE_UNARY(y0, "y0")
__LANEWISE_UNARY(y1, "y1")
__LANEWISE_UNARY(tgamma, "gamma")
__LANEWISE_UNARY(fabs, "abs")
__LANEWISE_UNARY(nearbyint, "rint")
__LANEWISE_BINARY(pow, "pow")
__LANEWISE_BINARY(atan2, "atan2")
__LANEWISE_BINARY(hypot, "hypot")
__LANEWISE_BINARY(fmod, "fmod")
__LANEWISE_BINARY(copysign, "copysign")
__LANEWISE_BINARY(nextafter, "nextafter")
__LANEWISE_BINARY(remainder, "ieee_remainder")
__LANEWISE_BINARY(fmin, "min")
__LANEWISE_BINARY(fmax, "max")
#undef __LANEWISE_BINARY
#undef __LANEWISE_UNARY

namespace __lanewise {

template <class Real>
__device__ bool is_finite(Real x) {
  return __lanewise_op<Real>("abs", x) < Real(__builtin_inf());
}

template <class Real, class Bits, int kFraction, int kBias>
__device__ Real split_exponent(Real x, int* exponent) {
  const bool is_plain = x != 0 && is_finite(x);
  const int lift = __lanewise_op<Real>("abs", x) < 1 ? kFraction : 0;  // This makes a subnormal number normal.
  const Bits bits = __builtin_bit_cast(Bits, lift != 0 ? x * Real(Bits{1} << kFraction) : x);
  const Bits field = Bits{2 * kBias + 1} << kFraction;
  *exponent = is_plain ? int((bits & field) >> kFraction) - (kBias - 1) - lift : 0;
  return is_plain ? __builtin_bit_cast(Real, (bits & ~field) | Bits{kBias - 1} << kFraction) : x;
}

}  // namespace __lanewise

__device__ inline double frexp(double x, int* exponent) {
  return __lanewise::split_exponent<double, unsigned long long, 52, 1023>(x, exponent);
}
__device__ inline float frexpf(float x, int* exponent) {
  return __lanewise::split_exponent<float, unsigned, 23, 127>(x, exponent);
}

#define __LANEWISE_FORMULAS(real, f)                                                                                 \
  __device__ inline real fma##f(real x, real y, real z) { return __lanewise_op<real>("fma", x, y, z); }              \
  __device__ inline real fdim##f(real x, real y) { return x <= y ? 0 : x - y; }                                      \
  __device__ inline real ldexp##f(real x, int n) { return __lanewise_op<real>("ldexp", x, n); }                      \
  __device__ inline real scalbn##f(real x, int n) { return ldexp##f(x, n); }                                         \
  __device__ inline real scalbln##f(real x, long n) { return ldexp##f(x, n < -9999 ? -9999 : n > 9999 ? 9999 : n); } \
  __device__ inline long lrint##f(real x) { return rint##f(x); }                                                     \
  __device__ inline long lround##f(real x) { return round##f(x); }                                                   \
  __device__ inline long long llrint##f(real x) { return rint##f(x); }                                               \
  __device__ inline long long llround##f(real x) { return round##f(x); }                                             \
  __device__ inline real nan##f(const char*) { return __builtin_nan##f(""); }                                        \
  __device__ inline int ilogb##f(real x) { return x != x ? -__INT_MAX__ - 1 : int(logb##f(x)); }                     \
  __device__ inline void sincos##f(real x, real* sine, real* cosine) {                                               \
    *sine = sin##f(x);                                                                                               \
    *cosine = cos##f(x);                                                                                             \
  }                                                                                                                  \
  __device__ inline real modf##f(real x, real* whole) {                                                              \
    const real truncated = trunc##f(x);                                                                              \
    *whole = truncated;                                                                                              \
    return copysign##f(x == truncated ? 0 : x - truncated, x);                                                       \
  }                                                                                                                  \
  __device__ inline real remquo##f(real x, real y, int* quotient) {                                                  \
    const real divisor = fabs##f(y), reduced = fmod##f(fabs##f(x), 8 * divisor);                                     \
    const int low_bits = int(rint##f(reduced / divisor - remainder##f(reduced, divisor) / divisor)) & 7;             \
    *quotient = (x < 0) != (y < 0) ? -low_bits : low_bits;                                                           \
    return remainder##f(x, y);                                                                                       \
  }
__LANEWISE_FORMULAS(double, )
__LANEWISE_FORMULAS(float, f)
#undef __LANEWISE_FORMULAS

// The overloads that the standard library lacks, or has for the host alone.
__device__ inline float frexp(float x, int* exponent) { return frexpf(x, exponent); }
__device__ inline float modf(float x, float* whole) { return modff(x, whole); }
__device__ inline float remquo(float x, float y, int* quotient) { return remquof(x, y, quotient); }
__device__ inline int abs(int x) { return __lanewise_op<int>("abs", x); }
__device__ inline long abs(long x) { return __lanewise_op<long>("abs", x); }
__device__ inline long long abs(long long x) { return __lanewise_op<long long>("abs", x); }
__device__ inline long labs(long x) { return abs(x); }
__device__ inline long long llabs(long long x) { return abs(x); }
namespace std {
using ::abs;
using ::labs;
using ::llabs;
}  // namespace std

// These give the accurate result, which lies within the error that CUDA allows the fast one.
__device__ inline float __expf(float x) { return expf(x); }
__device__ inline float __exp10f(float x) { return exp10f(x); }
__device__ inline float __logf(float x) { return logf(x); }
__device__ inline float __log2f(float x) { return log2f(x); }
__device__ inline float __log10f(float x) { return log10f(x); }
__device__ inline float __sinf(float x) { return sinf(x); }
__device__ inline float __cosf(float x) { return cosf(x); }
__device__ inline float __tanf(float x) { return tanf(x); }
__device__ inline float __tanhf(float x) { return tanhf(x); }
__device__ inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
/// It is defined by way of a logarithm, so it has no value for a negative base.
__device__ inline float __powf(float x, float y) { return x < 0 ? __builtin_nanf("") : powf(x, y); }
__device__ inline float __fdividef(float x, float y) { return fabsf(y) > 0x1p126F ? x * copysignf(0, y) : x / y; }
__device__ inline float fdividef(float x, float y) { return x / y; }
__device__ inline double fdivide(double x, double y) { return x / y; }
__device__ inline float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }
