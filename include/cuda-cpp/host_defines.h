/* The qualifiers of CUDA C++. To a compiler of plain C or C++ they mean nothing. */
#pragma once

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
/* A device variable that lives where host code finds it. */
#define __managed__ __attribute__((device, annotate("lanewise_managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define __grid_constant__
#define __maxnreg__(count)
#define __nv_pure__

#define CUDARTAPI
#define CUDART_CB
#define CUDART_DEVICE __device__

/* A parameter's default, which C does not have. */
#ifdef __cplusplus
#define __LANEWISE_DEFAULT(value) = value
#else
#define __LANEWISE_DEFAULT(value)
#endif
