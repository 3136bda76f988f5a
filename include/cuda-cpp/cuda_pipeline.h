// Asynchronous copies to shared memory. On the twin a copy is complete when it returns, so there is nothing to wait
// for.
#pragma once

#include "cuda_runtime.h"

__device__ inline void __pipeline_memcpy_async(void* to, const void* from, size_t bytes, size_t zeros = 0) {
  if (bytes != 4 && bytes != 8 && bytes != 16) __lanewise_raise(715, "an asynchronous copy has 4, 8 or 16 bytes");
  if (zeros != 0) {
    memcpy(to, from, bytes - zeros);
    memset(static_cast<char*>(to) + bytes - zeros, 0, zeros);
  } else if (bytes == 4) {
    *static_cast<int*>(to) = *static_cast<const int*>(from);
  } else if (bytes == 8) {
    *static_cast<int2*>(to) = *static_cast<const int2*>(from);
  } else {
    *static_cast<int4*>(to) = *static_cast<const int4*>(from);
  }
}
__device__ inline void __pipeline_commit() {}
__device__ inline void __pipeline_wait_prior(size_t) {}
