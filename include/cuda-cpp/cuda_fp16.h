// Half precision: __half, its pair __half2, and their functions.
#pragma once
#define __CUDA_FP16_H__

#include "vector_functions.h"

typedef struct __attribute__((aligned(2))) {
  unsigned short x;
} __half_raw;
typedef struct __attribute__((aligned(4))) {
  unsigned short x, y;
} __half2_raw;

#ifdef __cplusplus
#define __CUDA_FP16_TYPES_EXIST__

#include "lanewise_device/rounding.h"

namespace __lanewise {

struct HalfFormat {
  static constexpr unsigned short kInfinity = 0x7c00;

  __host__ __device__ static float widen(unsigned short bits) {
#ifdef __CUDA_ARCH__
    return __lanewise_op<_Float16>("bitcast", bits);
#else
    const unsigned size = bits & 0x7fffU;
    const unsigned wide = size < 0x400       ? bits_as<unsigned>(static_cast<float>(size) / 16777216)
                          : size < kInfinity ? (size << 13) + (112U << 23)
                                             : size << 13 | 0x7f800000U;
    return bits_as<float>(wide | (bits & 0x8000U) << 16);
#endif
  }

  __host__ __device__ static unsigned short nearest(float x) {
#ifdef __CUDA_ARCH__
    return __lanewise_op<unsigned short>("bitcast", static_cast<_Float16>(x));
#else
    const unsigned bits = bits_as<unsigned>(x), size = bits & 0x7fffffffU;
    if (x != x) return 0x7fff;
    // Floats near a half are as far apart as the subnormal halves, so adding one does the rounding.
    const unsigned narrow = size < 113U << 23   ? bits_as<unsigned>(bits_as<float>(size) + 0.5F) - (126U << 23)
                            : size < 143U << 23 ? (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13
                                                : kInfinity;
    return static_cast<unsigned short>(narrow | (bits >> 16 & 0x8000));
#endif
  }

#ifdef __CUDACC__
  __device__ static unsigned short fma(unsigned short x, unsigned short y, unsigned short z) {
    const auto real = [](unsigned short bits) { return __lanewise_op<_Float16>("bitcast", bits); };
    return __lanewise_op<unsigned short>("bitcast", __lanewise_op<_Float16>("fma", real(x), real(y), real(z)));
  }
#endif
};

}  // namespace __lanewise

#define __LANEWISE_ONE __half
#define __LANEWISE_TWO __half2
#define __LANEWISE_ONE_RAW __half_raw
#define __LANEWISE_TWO_RAW __half2_raw
#define __LANEWISE_FORMAT __lanewise::HalfFormat
#define __LANEWISE_NAME(before, after) before##half##after
#define __LANEWISE_DUPLICATE __half2half2
#define __LANEWISE_OTHER_FORMAT __nv_bfloat16
#if defined(__CUDA_NO_HALF_CONVERSIONS__)
#define __LANEWISE_NO_CONVERSIONS
#endif
#if defined(__CUDA_NO_HALF_OPERATORS__)
#define __LANEWISE_NO_OPERATORS
#endif
#if defined(__CUDA_NO_HALF2_OPERATORS__)
#define __LANEWISE_NO_PAIR_OPERATORS
#endif
#include "lanewise_device/small_float.h"

typedef __half __nv_half, nv_half;
typedef __half2 __nv_half2, nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
#endif

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#endif
