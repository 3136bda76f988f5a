// The upper half of a float as a number: __nv_bfloat16, its pair __nv_bfloat162, and their functions.
#pragma once
#define __CUDA_BF16_H__

#include "cuda_fp16.h"

typedef struct __attribute__((aligned(2))) {
  unsigned short x;
} __nv_bfloat16_raw;
typedef struct __attribute__((aligned(4))) {
  unsigned short x, y;
} __nv_bfloat162_raw;

#ifdef __cplusplus
#define __CUDA_BF16_TYPES_EXIST__

namespace __lanewise {

struct BrainFormat {
  static constexpr unsigned short kInfinity = 0x7f80;

  __host__ __device__ static float widen(unsigned short bits) { return bits_as<float>(unsigned{bits} << 16); }

  __host__ __device__ static unsigned short nearest(float x) {
    const unsigned bits = bits_as<unsigned>(x);
    return static_cast<unsigned short>(x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }

  __host__ __device__ static unsigned short fma(unsigned short x, unsigned short y, unsigned short z) {
    return nearest(fused<Rounding::odd>(widen(x), widen(y), widen(z)));
  }
};

}  // namespace __lanewise

#define __LANEWISE_ONE __nv_bfloat16
#define __LANEWISE_TWO __nv_bfloat162
#define __LANEWISE_ONE_RAW __nv_bfloat16_raw
#define __LANEWISE_TWO_RAW __nv_bfloat162_raw
#define __LANEWISE_FORMAT __lanewise::BrainFormat
#define __LANEWISE_NAME(before, after) before##bfloat16##after
#define __LANEWISE_DUPLICATE __bfloat162bfloat162
#define __LANEWISE_OTHER_FORMAT __half
#if defined(__CUDA_NO_BFLOAT16_CONVERSIONS__)
#define __LANEWISE_NO_CONVERSIONS
#endif
#if defined(__CUDA_NO_BFLOAT16_OPERATORS__)
#define __LANEWISE_NO_OPERATORS
#endif
#if defined(__CUDA_NO_BFLOAT162_OPERATORS__)
#define __LANEWISE_NO_PAIR_OPERATORS
#endif
#include "lanewise_device/small_float.h"

__host__ __device__ inline __nv_bfloat16::__nv_bfloat16(__half x) : __nv_bfloat16(__float2bfloat16(__half2float(x))) {}
__host__ __device__ inline __half::__half(__nv_bfloat16 x) : __half(__float2half(__bfloat162float(x))) {}

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#endif
