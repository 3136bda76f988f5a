// The length of each row of a matrix.
//
// Translated from norms.py by `lanewise emit`.
#include "norms.h"

#include <cassert>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace norms_device {

__device__ inline int lane_id() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// The sum of `value` over the warp, in its first lane.
static __device__ float warp_sum(float value) {
  int distance = 16;
  while (distance > 0) {
    value += __shfl_down_sync(0xFFFFFFFFU, value, distance);
    distance >>= 1;
  }
  return value;
}

// Each block of 128 threads takes one row.
__global__ void row_norms(const float* matrix, int matrix_shape1, int matrix_stride0, float* norms) {
  __shared__ __align__(16) float partial[4];  // one sum for each warp
  int row = blockIdx.x;
  int thread = threadIdx.x;

  // Neighbouring threads read neighbouring columns.
  float total = 0.0f;
  for (long long column = thread; column < matrix_shape1; column += 128) {
    total += matrix[row * matrix_stride0 + (int)column] * matrix[row * matrix_stride0 + (int)column];
  }

  total = warp_sum(total);
  if (lane_id() == 0) {
    partial[thread >> 5] = total;
  }
  __syncthreads();

  if (thread == 0) {
    norms[row] = sqrtf(partial[0] + partial[1] + partial[2] + partial[3]);
  }
}

}  // namespace norms_device

cudaError_t launch_row_norms(dim3 blocks, dim3 threads, const float* matrix, int matrix_shape0, int matrix_shape1,
    float* norms, int norms_shape0, cudaStream_t stream) {
  (void)norms_shape0;
  // The kernel counts threads and elements in 32 bits.
  if ((double)blocks.x * threads.x > INT_MAX || (double)matrix_shape0 * matrix_shape1 > INT_MAX) {
    return cudaErrorInvalidValue;
  }
  norms_device::row_norms<<<blocks, threads, 0, stream>>>(matrix, matrix_shape1, matrix_shape1, norms);
  return cudaGetLastError();
}
