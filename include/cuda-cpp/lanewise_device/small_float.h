// A 16-bit float, its pair, and the conversions of both. cuda_fp16.h and cuda_bf16.h each include this once, with
// macros that name the types and the format. Host code that any compiler builds may use it.

#define __LANEWISE_ANYWHERE __host__ __device__ inline

struct __LANEWISE_OTHER_FORMAT;

struct __attribute__((aligned(2))) __LANEWISE_ONE {
  __LANEWISE_ONE() = default;
  __host__ __device__ constexpr __LANEWISE_ONE(const __LANEWISE_ONE_RAW& raw) : __x(raw.x) {}
  __host__ __device__ explicit __LANEWISE_ONE(__LANEWISE_OTHER_FORMAT x);
  __host__ __device__ operator __LANEWISE_ONE_RAW() const { return {__x}; }
  __host__ __device__ operator __LANEWISE_ONE_RAW() const volatile { return {__x}; }
  __host__ __device__ __LANEWISE_ONE& operator=(const __LANEWISE_ONE_RAW& raw) {
    __x = raw.x;
    return *this;
  }
  __host__ __device__ volatile __LANEWISE_ONE& operator=(const __LANEWISE_ONE_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }

  template <__lanewise::Rounding kMode>
  __host__ __device__ static __LANEWISE_ONE_RAW __round(float x) {
    const unsigned short nearest = __LANEWISE_FORMAT::nearest(x);
    return {__lanewise::round_bits<kMode>(nearest, x - __LANEWISE_FORMAT::widen(nearest))};
  }
  template <__lanewise::Rounding kMode>
  __host__ __device__ static __LANEWISE_ONE_RAW __round(double x) {
    return __round<kMode>(__lanewise::narrowed<__lanewise::Rounding::odd>(x));
  }
  template <__lanewise::Rounding kMode, class Integer>
  __host__ __device__ static __LANEWISE_ONE_RAW __round(Integer x) {
    return __round<kMode>(__lanewise::from_integer<__lanewise::Rounding::odd, float>(x));
  }

#ifndef __LANEWISE_NO_CONVERSIONS
#define __LANEWISE_FROM(type)                                                                 \
  __host__ __device__ __LANEWISE_ONE(type x) : __x(__round<__lanewise::Rounding::rn>(x).x) {} \
  __host__ __device__ __LANEWISE_ONE& operator=(type x) { return *this = __round<__lanewise::Rounding::rn>(x); }
#define __LANEWISE_TO(type)                                             \
  __host__ __device__ explicit operator type() const {                  \
    return __lanewise::to_integer<type>(__LANEWISE_FORMAT::widen(__x)); \
  }
#define __LANEWISE_INTEGERS(type) \
  __LANEWISE_FROM(type) __LANEWISE_FROM(unsigned type) __LANEWISE_TO(type) __LANEWISE_TO(unsigned type)
  __LANEWISE_FROM(float)
  __LANEWISE_FROM(double)
  __LANEWISE_INTEGERS(short)
  __LANEWISE_INTEGERS(int)
  __LANEWISE_INTEGERS(long)
  __LANEWISE_INTEGERS(long long)
  __LANEWISE_TO(char)
  __LANEWISE_TO(signed char)
  __LANEWISE_TO(unsigned char)
#undef __LANEWISE_INTEGERS
#undef __LANEWISE_TO
#undef __LANEWISE_FROM
  // With one implicit conversion, `sum += x` has one meaning.
  __host__ __device__ operator float() const { return __LANEWISE_FORMAT::widen(__x); }
#endif

  unsigned short __x;
};

struct __attribute__((aligned(4))) __LANEWISE_TWO {
  __LANEWISE_TWO() = default;
  __host__ __device__ constexpr __LANEWISE_TWO(const __LANEWISE_ONE& low, const __LANEWISE_ONE& high)
      : x(low), y(high) {}
  __host__ __device__ constexpr __LANEWISE_TWO(const __LANEWISE_TWO_RAW& raw)
      : x(__LANEWISE_ONE_RAW{raw.x}), y(__LANEWISE_ONE_RAW{raw.y}) {}
  __host__ __device__ operator __LANEWISE_TWO_RAW() const { return {x.__x, y.__x}; }

  __LANEWISE_ONE x, y;
};

namespace __lanewise {
__LANEWISE_ANYWHERE float wide(__LANEWISE_ONE x) { return __LANEWISE_FORMAT::widen(x.__x); }
}  // namespace __lanewise
#define __LANEWISE_NEAREST(x) __LANEWISE_ONE(__LANEWISE_ONE_RAW{__LANEWISE_FORMAT::nearest(x)})

#define __LANEWISE_CONVERT(from, to, type, mode)                                                             \
  __LANEWISE_WEAK __host__ __device__ __LANEWISE_ONE from(type x) {                                          \
    return __LANEWISE_ONE::__round<__lanewise::Rounding::mode>(x);                                           \
  }                                                                                                          \
  __LANEWISE_WEAK __host__ __device__ type to(__LANEWISE_ONE x) {                                            \
    return __lanewise::to_integer<type>(__lanewise::whole<__lanewise::Rounding::mode>(__lanewise::wide(x))); \
  }
#define __LANEWISE_INTEGER(name, type, mode) \
  __LANEWISE_CONVERT(__LANEWISE_NAME(__##name##2, _##mode), __LANEWISE_NAME(__, 2##name##_##mode), type, mode)
#define __LANEWISE_MODE(mode)                                                                      \
  __LANEWISE_WEAK __host__ __device__ __LANEWISE_ONE __LANEWISE_NAME(__float2, _##mode)(float x) { \
    return __LANEWISE_ONE::__round<__lanewise::Rounding::mode>(x);                                 \
  }                                                                                                \
  __LANEWISE_INTEGER(short, short, mode)                                                           \
  __LANEWISE_INTEGER(ushort, unsigned short, mode)                                                 \
  __LANEWISE_INTEGER(int, int, mode)                                                               \
  __LANEWISE_INTEGER(uint, unsigned, mode)                                                         \
  __LANEWISE_INTEGER(ll, long long, mode)                                                          \
  __LANEWISE_INTEGER(ull, unsigned long long, mode)
__LANEWISE_MODE(rn)
__LANEWISE_MODE(rz)
__LANEWISE_MODE(ru)
__LANEWISE_MODE(rd)
#undef __LANEWISE_MODE
#undef __LANEWISE_INTEGER
#undef __LANEWISE_CONVERT

// (the result, the words before and after the type's name, the parameters, the value)
#define __LANEWISE_DEFINE(result, before, after, parameters, ...) \
  __LANEWISE_ANYWHERE result __LANEWISE_NAME(before, after) parameters { return __VA_ARGS__; }
__LANEWISE_DEFINE(__LANEWISE_ONE, __float2, , (float x), __LANEWISE_NEAREST(x))
__LANEWISE_DEFINE(__LANEWISE_ONE, __double2, , (double x), __LANEWISE_ONE::__round<__lanewise::Rounding::rn>(x))
__LANEWISE_DEFINE(float, __, 2float, (__LANEWISE_ONE x), __lanewise::wide(x))
__LANEWISE_DEFINE(signed char, __, 2char_rz, (__LANEWISE_ONE x),
                  __lanewise::to_integer<signed char>(__lanewise::wide(x)))
__LANEWISE_DEFINE(unsigned char, __, 2uchar_rz, (__LANEWISE_ONE x),
                  __lanewise::to_integer<unsigned char>(__lanewise::wide(x)))
__LANEWISE_DEFINE(short, __, _as_short, (__LANEWISE_ONE x), static_cast<short>(x.__x))
__LANEWISE_DEFINE(unsigned short, __, _as_ushort, (__LANEWISE_ONE x), x.__x)
__LANEWISE_DEFINE(__LANEWISE_ONE, __short_as_, , (short x), __LANEWISE_ONE_RAW{static_cast<unsigned short>(x)})
__LANEWISE_DEFINE(__LANEWISE_ONE, __ushort_as_, , (unsigned short x), __LANEWISE_ONE_RAW{x})
__LANEWISE_DEFINE(__LANEWISE_TWO, __float2, 2_rn, (float x), {__LANEWISE_NEAREST(x), __LANEWISE_NEAREST(x)})
__LANEWISE_DEFINE(__LANEWISE_TWO, __floats2, 2_rn, (float x, float y), {__LANEWISE_NEAREST(x), __LANEWISE_NEAREST(y)})
__LANEWISE_DEFINE(__LANEWISE_TWO, __float22, 2_rn, (float2 v), {__LANEWISE_NEAREST(v.x), __LANEWISE_NEAREST(v.y)})
__LANEWISE_DEFINE(float2, __, 22float2, (__LANEWISE_TWO v), {__lanewise::wide(v.x), __lanewise::wide(v.y)})
__LANEWISE_DEFINE(__LANEWISE_TWO, make_, 2, (__LANEWISE_ONE x, __LANEWISE_ONE y), {x, y})
__LANEWISE_DEFINE(__LANEWISE_TWO, __halves2, 2, (__LANEWISE_ONE x, __LANEWISE_ONE y), {x, y})
__LANEWISE_DEFINE(__LANEWISE_ONE, __low2, , (__LANEWISE_TWO v), v.x)
__LANEWISE_DEFINE(__LANEWISE_ONE, __high2, , (__LANEWISE_TWO v), v.y)
__LANEWISE_DEFINE(__LANEWISE_TWO, __low2, 2, (__LANEWISE_TWO v), {v.x, v.x})
__LANEWISE_DEFINE(__LANEWISE_TWO, __high2, 2, (__LANEWISE_TWO v), {v.y, v.y})
__LANEWISE_DEFINE(__LANEWISE_TWO, __lows2, 2, (__LANEWISE_TWO v, __LANEWISE_TWO w), {v.x, w.x})
__LANEWISE_DEFINE(__LANEWISE_TWO, __highs2, 2, (__LANEWISE_TWO v, __LANEWISE_TWO w), {v.y, w.y})
#undef __LANEWISE_DEFINE
__LANEWISE_ANYWHERE __LANEWISE_TWO __LANEWISE_DUPLICATE(__LANEWISE_ONE x) { return {x, x}; }
__LANEWISE_ANYWHERE __LANEWISE_TWO __lowhigh2highlow(__LANEWISE_TWO v) { return {v.y, v.x}; }
__LANEWISE_ANYWHERE float __low2float(__LANEWISE_TWO v) { return __lanewise::wide(v.x); }
__LANEWISE_ANYWHERE float __high2float(__LANEWISE_TWO v) { return __lanewise::wide(v.y); }

#include "small_float_functions.h"

#undef __LANEWISE_NEAREST
#undef __LANEWISE_ANYWHERE
#undef __LANEWISE_NO_PAIR_OPERATORS
#undef __LANEWISE_NO_OPERATORS
#undef __LANEWISE_NO_CONVERSIONS
#undef __LANEWISE_OTHER_FORMAT
#undef __LANEWISE_DUPLICATE
#undef __LANEWISE_NAME
#undef __LANEWISE_FORMAT
#undef __LANEWISE_TWO_RAW
#undef __LANEWISE_ONE_RAW
#undef __LANEWISE_TWO
#undef __LANEWISE_ONE
