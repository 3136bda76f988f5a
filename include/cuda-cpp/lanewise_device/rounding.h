// Directed rounding: a result is first rounded to the nearest number, and then moved by the sign of its error.
// Host code that any compiler builds may include this.
#pragma once

#include "../host_defines.h"
#include "weak.h"

namespace __lanewise {

/// The modes by CUDA's suffixes. `odd` keeps enough for a later rounding to a narrower type to be right.
enum class Rounding { rn, rz, ru, rd, odd };

template <class To, class From>
__host__ __device__ inline To bits_as(From from) {
#ifdef __clang__
  return __builtin_bit_cast(To, from);
#else
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
#endif
}

/// The bits of a float of any width, given those of the nearest. `error` has the sign of the exact value less the
/// nearest. If it is a NaN, as with infinite operands, the nearest is exact.
template <Rounding kMode, class Bits, class Error>
__host__ __device__ inline Bits round_bits(Bits nearest, Error error) {
  if (kMode == Rounding::rn) return nearest;
  const bool is_negative = nearest >> (8 * sizeof(Bits) - 1) != 0;
  const bool is_short = is_negative ? error < 0 : error > 0, is_long = is_negative ? error > 0 : error < 0;
  if (kMode == Rounding::odd) return static_cast<Bits>((nearest - is_long) | (is_short || is_long));
  const bool goes_out = kMode == (is_negative ? Rounding::rd : Rounding::ru);
  return static_cast<Bits>(goes_out ? nearest + is_short : nearest - is_long);
}

template <Rounding kMode, class Error>
__host__ __device__ inline float rounded(float nearest, Error error) {
  return bits_as<float>(round_bits<kMode>(bits_as<unsigned>(nearest), error));
}
template <Rounding kMode, class Error>
__host__ __device__ inline double rounded(double nearest, Error error) {
  return bits_as<double>(round_bits<kMode>(bits_as<unsigned long long>(nearest), error));
}

template <Rounding kMode>
__host__ __device__ inline float narrowed(double x) {
  const float nearest = static_cast<float>(x);
  return rounded<kMode>(nearest, x - nearest);
}

template <Rounding kMode, class Real, class Integer>
__host__ __device__ inline Real from_integer(Integer x) {
  const Real nearest = static_cast<Real>(x);
  if (kMode == Rounding::rn || sizeof(Integer) <= sizeof(Real) / 2) return nearest;
  // Both parts of the integer are exact as doubles, and so is the first difference.
  const Integer low = x & 0x7ff;
  return rounded<kMode>(nearest, (static_cast<double>(x - low) - nearest) + static_cast<double>(low));
}

/// What rounding took from `sum`, which is x + y.
__host__ __device__ inline double lost_in_sum(double x, double y, double sum) {
  return __builtin_fabs(x) < __builtin_fabs(y) ? x - (sum - y) : y - (sum - x);
}

template <Rounding kMode>
__host__ __device__ inline float fused(float x, float y, float z) {
  // Downwards, an exact zero is negative, which the mirror image gets right.
  const float sign = kMode == Rounding::rd ? -1 : 1;
  const float nearest = sign * __builtin_fmaf(sign * x, y, sign * z);
  const double product = static_cast<double>(x) * y, sum = product + z;
  return rounded<kMode>(nearest, (sum - nearest) + lost_in_sum(product, z, sum));
}

/// A whole number, still as a float.
template <Rounding kMode>
__host__ __device__ inline float whole(float x) {
  return kMode == Rounding::rn   ? __builtin_rintf(x)
         : kMode == Rounding::rz ? __builtin_truncf(x)
         : kMode == Rounding::ru ? __builtin_ceilf(x)
                                 : __builtin_floorf(x);
}

/// Truncates and saturates. A NaN gives 0, or in 64 bits only the top one.
template <class Integer>
__host__ __device__ inline Integer to_integer(float x) {
#ifdef __CUDA_ARCH__
  if (sizeof(Integer) > 1) return static_cast<Integer>(x);
#endif
  constexpr bool kIsSigned = static_cast<Integer>(-1) < 1;
  constexpr Integer kTop = static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1));
  constexpr Integer kLowest = kIsSigned ? kTop : 0, kHighest = static_cast<Integer>(~kLowest);
  if (x != x) return sizeof(Integer) == 8 ? kTop : 0;
  return x <= static_cast<float>(kLowest)    ? kLowest
         : x >= static_cast<float>(kHighest) ? kHighest
                                             : static_cast<Integer>(x);
}

__host__ __device__ inline float within_unit(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

/// Of a NaN and a number, the number, and of two zeros, the negative.
__host__ __device__ inline float lesser(float x, float y) {
  return x == y ? bits_as<float>(bits_as<unsigned>(x) | bits_as<unsigned>(y)) : x < y || y != y ? x : y;
}

}  // namespace __lanewise
