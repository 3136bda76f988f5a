// The built-in vector types, with CUDA's sizes and alignments, and dim3. This is also valid C.
#pragma once
#define __VECTOR_TYPES_H__

#include "host_defines.h"

#define __LANEWISE_VECTOR(name, alignment, ...)     \
  struct __attribute__((aligned(alignment))) name { \
    __VA_ARGS__;                                    \
  };                                                \
  typedef struct name name;
#define __LANEWISE_VECTORS(name, type)                    \
  __LANEWISE_VECTOR(name##1, sizeof(type), type x)        \
  __LANEWISE_VECTOR(name##2, 2 * sizeof(type), type x, y) \
  __LANEWISE_VECTOR(name##3, sizeof(type), type x, y, z)  \
  __LANEWISE_VECTOR(name##4, sizeof(type) < 4 ? 4 * sizeof(type) : 16, type x, y, z, w)
#define __LANEWISE_WIDE_VECTORS(name, type)           \
  __LANEWISE_VECTORS(name, type)                      \
  __LANEWISE_VECTOR(name##4_16a, 16, type x, y, z, w) \
  __LANEWISE_VECTOR(name##4_32a, 32, type x, y, z, w)

__LANEWISE_VECTORS(char, signed char)
__LANEWISE_VECTORS(uchar, unsigned char)
__LANEWISE_VECTORS(short, short)
__LANEWISE_VECTORS(ushort, unsigned short)
__LANEWISE_VECTORS(int, int)
__LANEWISE_VECTORS(uint, unsigned int)
__LANEWISE_VECTORS(float, float)
__LANEWISE_WIDE_VECTORS(long, long)
__LANEWISE_WIDE_VECTORS(ulong, unsigned long)
__LANEWISE_WIDE_VECTORS(longlong, long long)
__LANEWISE_WIDE_VECTORS(ulonglong, unsigned long long)
__LANEWISE_WIDE_VECTORS(double, double)

#undef __LANEWISE_WIDE_VECTORS
#undef __LANEWISE_VECTORS
#undef __LANEWISE_VECTOR

struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  __host__ __device__ constexpr dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1)
      : x(vx), y(vy), z(vz) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
};
typedef struct dim3 dim3;
