// The generators serve kernels, and also the host's side of cuRAND, which a plain C++ compiler builds.
#pragma once

#ifdef __CUDACC__
#define __LANEWISE_RANDOM __host__ __device__ inline
#else
#define __LANEWISE_RANDOM inline
#endif
