// The compiler's builtins that the standard library and portable programs call.
#pragma once

#include "maths.h"

namespace __lanewise_builtins {

#define __LANEWISE_CLASSES(real, bits, smallest_normal)                                                              \
  __device__ inline int isnan(real x) { return x != x; }                                                             \
  __device__ inline int isfinite(real x) { return __lanewise::is_finite(x); }                                        \
  __device__ inline int isinf(real x) { return __lanewise_op<real>("abs", x) == real(__builtin_inf()); }             \
  __device__ inline int isinf_sign(real x) { return x < 0 ? -isinf(x) : isinf(x); }                                  \
  __device__ inline int isnormal(real x) { return isfinite(x) && __lanewise_op<real>("abs", x) >= smallest_normal; } \
  __device__ inline int signbit(real x) { return __builtin_bit_cast(bits, x) < 0; }                                  \
  __device__ inline int isgreater(real x, real y) { return x > y; }                                                  \
  __device__ inline int isgreaterequal(real x, real y) { return x >= y; }                                            \
  __device__ inline int isless(real x, real y) { return x < y; }                                                     \
  __device__ inline int islessequal(real x, real y) { return x <= y; }                                               \
  __device__ inline int islessgreater(real x, real y) { return x < y || x > y; }                                     \
  __device__ inline int isunordered(real x, real y) { return x != x || y != y; }                                     \
  __device__ inline int fpclassify(int invalid, int infinite, int normal, int subnormal, int zero, real x) {         \
    return x != x ? invalid : isinf(x) ? infinite : isnormal(x) ? normal : x == 0 ? zero : subnormal;                \
  }
__LANEWISE_CLASSES(float, int, __FLT_MIN__)
__LANEWISE_CLASSES(double, long long, __DBL_MIN__)
#undef __LANEWISE_CLASSES
__device__ inline int signbitf(float x) { return signbit(x); }

#define __LANEWISE_BITS(suffix, type)                                                                         \
  __device__ inline int popcount##suffix(unsigned type x) { return __lanewise_op<unsigned type>("popc", x); } \
  __device__ inline int parity##suffix(unsigned type x) { return popcount##suffix(x) & 1; }                   \
  __device__ inline int clz##suffix(unsigned type x) { return __lanewise_op<unsigned type>("clz", x); }       \
  __device__ inline int ctz##suffix(unsigned type x) { return popcount##suffix(~x & (x - 1)); }               \
  __device__ inline int ffs##suffix(type x) { return __lanewise_op<type>("ffs", x); }
__LANEWISE_BITS(, int)
__LANEWISE_BITS(l, long)
__LANEWISE_BITS(ll, long long)
#undef __LANEWISE_BITS

__device__ inline unsigned short bswap16(unsigned short x) { return x << 8 | x >> 8; }
__device__ inline unsigned bswap32(unsigned x) { return unsigned{bswap16(x)} << 16 | bswap16(x >> 16); }
__device__ inline unsigned long bswap64(unsigned long x) { return (0UL + bswap32(x)) << 32 | bswap32(x >> 32); }

__device__ inline __SIZE_TYPE__ strlen(const char* text) {
  __SIZE_TYPE__ length = 0;
  while (text[length] != 0) ++length;
  return length;
}

__device__ inline int memcmp(const void* left, const void* right, __SIZE_TYPE__ bytes) {
  for (__SIZE_TYPE__ k = 0; k < bytes; ++k) {
    const int difference = static_cast<const unsigned char*>(left)[k] - static_cast<const unsigned char*>(right)[k];
    if (difference != 0) return difference;
  }
  return 0;
}

}  // namespace __lanewise_builtins

#define __LANEWISE_TESTS(real, f)                                                        \
  __device__ inline int __isnan##f(real x) { return __lanewise_builtins::isnan(x); }     \
  __device__ inline int __isinf##f(real x) { return __lanewise_builtins::isinf(x); }     \
  __device__ inline int __finite##f(real x) { return __lanewise_builtins::isfinite(x); } \
  __device__ inline int __signbit##f(real x) { return __lanewise_builtins::signbit(x); }
__LANEWISE_TESTS(double, )
__LANEWISE_TESTS(float, f)
#undef __LANEWISE_TESTS
