// Arithmetic and conversions in each rounding mode, all exact, and the casts that keep bits.
#pragma once

#include "maths.h"
#include "rounding.h"

namespace __lanewise {

template <Rounding kMode>
__device__ double fused(double x, double y, double z) {
  if constexpr (kMode == Rounding::rn) return fma(x, y, z);
  const double nearest = kMode == Rounding::rd ? -fma(-x, y, -z) : fma(x, y, z);
  if (!is_finite(x) || !is_finite(y) || !is_finite(z) || x == 0 || y == 0) return nearest;
  if (!is_finite(nearest)) return rounded<kMode>(nearest, -nearest);
  // The larger term is scaled to about 1. Of a term that is far smaller, only the sign matters.
  int of_x, of_y, of_z;
  const double left = frexp(x, &of_x), right = frexp(y, &of_y), addend = frexp(z, &of_z);
  const int scale = z == 0 || of_x + of_y > of_z ? of_x + of_y : of_z;
  const auto scaled = [=](double fraction, int exponent) {
    return ldexp(fraction, exponent - scale < -300 ? -300 : exponent - scale);
  };
  const double factor = scaled(left, of_x + of_y), product = __lanewise_op<double>("mul_rn", factor, right);
  // Shewchuk's expansion: the parts come to overlap no longer, so the largest has the sign of their sum.
  double parts[] = {fma(factor, right, -product), product, scaled(addend, of_z), -ldexp(nearest, -scale)};
  for (int added = 2; added < 4; ++added) {
    for (int k = 0; k < added; ++k) {
      const double sum = parts[added] + parts[k];
      parts[k] = lost_in_sum(parts[added], parts[k], sum);
      parts[added] = sum;
    }
  }
  return rounded<kMode>(nearest, parts[3] != 0 ? parts[3] : parts[2] != 0 ? parts[2] : parts[1] + parts[0]);
}

/// Written as a fused operation, a sum cannot be fused with its neighbours.
template <Rounding kMode, class Real>
__device__ Real sum(Real x, Real y) {
  if constexpr (kMode == Rounding::rn) {
    return __lanewise_op<Real>("fma", x, Real(1), y);
  } else if constexpr (sizeof(Real) == 4) {
    return fused<kMode>(x, Real(1), y);
  } else {
    const Real nearest = kMode == Rounding::rd ? -fma(x, -1.0, -y) : fma(x, 1.0, y);
    return rounded<kMode>(nearest, lost_in_sum(x, y, nearest));
  }
}

// A double holds the product of two floats, and is never so close to a float's quotient or root as to hide the error.
// With doubles, errors are taken among fractions, where they cannot underflow.
template <Rounding kMode, class Real>
__device__ Real product(Real x, Real y) {
  const Real nearest = __lanewise_op<Real>("mul_rn", x, y);
  if constexpr (kMode == Rounding::rn) {
    return nearest;
  } else if constexpr (sizeof(Real) == 4) {
    return narrowed<kMode>(double(x) * y);
  } else {
    int of_x, of_y;
    const Real left = frexp(x, &of_x), right = frexp(y, &of_y);
    return rounded<kMode>(nearest, fma(left, right, -ldexp(nearest, -of_x - of_y)));
  }
}

template <Rounding kMode, class Real>
__device__ Real quotient(Real x, Real y) {
  if constexpr (kMode == Rounding::rn) {
    return x / y;
  } else if constexpr (sizeof(Real) == 4) {
    return narrowed<kMode>(double(x) / y);
  } else {
    int of_x, of_y;
    const Real nearest = x / y, left = frexp(x, &of_x), right = frexp(y, &of_y);
    return rounded<kMode>(nearest, fma(-ldexp(nearest, of_y - of_x), right, left) * right);
  }
}

template <Rounding kMode, class Real>
__device__ Real root(Real x) {
  const Real nearest = __lanewise_op<Real>("sqrt", x);
  const double lift = x < 1 ? 0x1p200 : 1;
  return rounded<kMode>(nearest, fma(-lift * nearest, lift * nearest, x * lift * lift));
}

}  // namespace __lanewise

#define __LANEWISE_ARITHMETIC(real, letter, mode)                                                                      \
  __LANEWISE_WEAK __device__ real __##letter##add_##mode(real x, real y) { return __LANEWISE_IN(sum, mode)(x, y); }    \
  __LANEWISE_WEAK __device__ real __##letter##sub_##mode(real x, real y) { return __LANEWISE_IN(sum, mode)(x, -y); }   \
  __LANEWISE_WEAK __device__ real __##letter##mul_##mode(real x, real y) {                                             \
    return __LANEWISE_IN(product, mode)(x, y);                                                                         \
  }                                                                                                                    \
  __LANEWISE_WEAK __device__ real __##letter##div_##mode(real x, real y) {                                             \
    return __LANEWISE_IN(quotient, mode)(x, y);                                                                        \
  }                                                                                                                    \
  __LANEWISE_WEAK __device__ real __##letter##rcp_##mode(real x) { return __LANEWISE_IN(quotient, mode)(real(1), x); } \
  __LANEWISE_WEAK __device__ real __##letter##sqrt_##mode(real x) { return __LANEWISE_IN(root, mode)(x); }
#define __LANEWISE_CONVERT(real, name, integer, mode, op)                                                      \
  __LANEWISE_WEAK __device__ integer __##real##2##name##_##mode(real x) { return __lanewise_op<real>(op, x); } \
  __LANEWISE_WEAK __device__ real __##name##2##real##_##mode(integer x) {                                      \
    return __lanewise::from_integer<__lanewise::Rounding::mode, real>(x);                                      \
  }
#define __LANEWISE_CONVERSIONS(real, mode, op)       \
  __LANEWISE_CONVERT(real, int, int, mode, op)       \
  __LANEWISE_CONVERT(real, uint, unsigned, mode, op) \
  __LANEWISE_CONVERT(real, ll, long long, mode, op)  \
  __LANEWISE_CONVERT(real, ull, unsigned long long, mode, op)
#define __LANEWISE_IN(function, mode) __lanewise::function<__lanewise::Rounding::mode>
#define __LANEWISE_MODE(mode, op)                                                                                   \
  __LANEWISE_ARITHMETIC(float, f, mode)                                                                             \
  __LANEWISE_ARITHMETIC(double, d, mode)                                                                            \
  __LANEWISE_CONVERSIONS(float, mode, op)                                                                           \
  __LANEWISE_CONVERSIONS(double, mode, op)                                                                          \
  __LANEWISE_WEAK __device__ float __double2float_##mode(double x) { return __LANEWISE_IN(narrowed, mode)(x); }     \
  __LANEWISE_WEAK __device__ float __fmaf_##mode(float x, float y, float z) {                                       \
    return __LANEWISE_IN(fused, mode)(x, y, z);                                                                     \
  }                                                                                                                 \
  __LANEWISE_WEAK __device__ float __fmaf_ieee_##mode(float x, float y, float z) { return __fmaf_##mode(x, y, z); } \
  __LANEWISE_WEAK __device__ double __fma_##mode(double x, double y, double z) {                                    \
    return __LANEWISE_IN(fused, mode)(x, y, z);                                                                     \
  }
__LANEWISE_MODE(rn, "rint")
__LANEWISE_MODE(rz, "trunc")
__LANEWISE_MODE(ru, "ceil")
__LANEWISE_MODE(rd, "floor")
#undef __LANEWISE_MODE
#undef __LANEWISE_IN
#undef __LANEWISE_CONVERSIONS
#undef __LANEWISE_CONVERT
#undef __LANEWISE_ARITHMETIC

__device__ inline float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }

__device__ inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__device__ inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__device__ inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__device__ inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__device__ inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__device__ inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
__device__ inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__device__ inline int __double2loint(double x) { return __double_as_longlong(x); }
__device__ inline double __hiloint2double(int high, int low) {
  return __longlong_as_double((0ULL + unsigned(high)) << 32 | unsigned(low));
}
