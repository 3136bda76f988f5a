// make_float4 and the other makers of the built-in vector types. This is also valid C.
#pragma once
#define __VECTOR_FUNCTIONS_H__

#include "vector_types.h"

#ifdef __cplusplus
#define __LANEWISE_MAKER __host__ __device__ inline
#else
#define __LANEWISE_MAKER static __inline__
#endif
#define __LANEWISE_MAKE(name, parameters, ...)   \
  __LANEWISE_MAKER name make_##name parameters { \
    name vector = {__VA_ARGS__};                 \
    return vector;                               \
  }
#define __LANEWISE_MAKERS(name, type)                         \
  __LANEWISE_MAKE(name##1, (type x), x)                       \
  __LANEWISE_MAKE(name##2, (type x, type y), x, y)            \
  __LANEWISE_MAKE(name##3, (type x, type y, type z), x, y, z) \
  __LANEWISE_MAKE(name##4, (type x, type y, type z, type w), x, y, z, w)
#define __LANEWISE_WIDE_MAKERS(name, type)                                   \
  __LANEWISE_MAKERS(name, type)                                              \
  __LANEWISE_MAKE(name##4_16a, (type x, type y, type z, type w), x, y, z, w) \
  __LANEWISE_MAKE(name##4_32a, (type x, type y, type z, type w), x, y, z, w)

__LANEWISE_MAKERS(char, signed char)
__LANEWISE_MAKERS(uchar, unsigned char)
__LANEWISE_MAKERS(short, short)
__LANEWISE_MAKERS(ushort, unsigned short)
__LANEWISE_MAKERS(int, int)
__LANEWISE_MAKERS(uint, unsigned int)
__LANEWISE_MAKERS(float, float)
__LANEWISE_WIDE_MAKERS(long, long)
__LANEWISE_WIDE_MAKERS(ulong, unsigned long)
__LANEWISE_WIDE_MAKERS(longlong, long long)
__LANEWISE_WIDE_MAKERS(ulonglong, unsigned long long)
__LANEWISE_WIDE_MAKERS(double, double)

#undef __LANEWISE_WIDE_MAKERS
#undef __LANEWISE_MAKERS
#undef __LANEWISE_MAKE
#undef __LANEWISE_MAKER
