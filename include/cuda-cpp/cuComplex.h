// Complex numbers as pairs of floats or doubles. This is also valid C.
#pragma once
#define CU_COMPLEX_H_

#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __LANEWISE_FUNCTION __host__ __device__ static __inline__
#define __LANEWISE_COMPLEX(type, real, f)                                                                  \
  __LANEWISE_FUNCTION type make_##type(real x, real y) {                                                   \
    type z = {x, y};                                                                                       \
    return z;                                                                                              \
  }                                                                                                        \
  __LANEWISE_FUNCTION real cuCreal##f(type z) { return z.x; }                                              \
  __LANEWISE_FUNCTION real cuCimag##f(type z) { return z.y; }                                              \
  __LANEWISE_FUNCTION real cuCabs##f(type z) { return hypot##f(z.x, z.y); }                                \
  __LANEWISE_FUNCTION type cuConj##f(type z) { return make_##type(z.x, -z.y); }                            \
  __LANEWISE_FUNCTION type cuCadd##f(type z, type w) { return make_##type(z.x + w.x, z.y + w.y); }         \
  __LANEWISE_FUNCTION type cuCsub##f(type z, type w) { return make_##type(z.x - w.x, z.y - w.y); }         \
  __LANEWISE_FUNCTION type cuCmul##f(type z, type w) {                                                     \
    return make_##type(z.x * w.x - z.y * w.y, z.x * w.y + z.y * w.x);                                      \
  }                                                                                                        \
  __LANEWISE_FUNCTION type cuCfma##f(type z, type w, type sum) { return cuCadd##f(cuCmul##f(z, w), sum); } \
  /* Smith's method, which squares nothing and so does not overflow early. */                              \
  __LANEWISE_FUNCTION type cuCdiv##f(type z, type w) {                                                     \
    const int is_flat = fabs##f(w.x) >= fabs##f(w.y);                                                      \
    const type turn = is_flat ? make_##type(1, -w.y / w.x) : make_##type(w.x / w.y, -1);                   \
    const type top = cuCmul##f(z, turn);                                                                   \
    const real bottom = cuCmul##f(w, turn).x;                                                              \
    return make_##type(top.x / bottom, top.y / bottom);                                                    \
  }
__LANEWISE_COMPLEX(cuFloatComplex, float, f)
__LANEWISE_COMPLEX(cuDoubleComplex, double, )

__LANEWISE_FUNCTION cuComplex make_cuComplex(float x, float y) { return make_cuFloatComplex(x, y); }
__LANEWISE_FUNCTION cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return make_cuDoubleComplex(z.x, z.y); }
__LANEWISE_FUNCTION cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
  return make_cuFloatComplex((float)z.x, (float)z.y);
}
#undef __LANEWISE_COMPLEX
#undef __LANEWISE_FUNCTION
