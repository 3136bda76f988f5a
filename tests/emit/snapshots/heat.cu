// Heat spreads across a plate. A kernel with shared-memory tiles and NumPy each work it out, and must agree.
//
// Translated from heat.py by `lanewise emit`.
#include "heat.h"

#include <cassert>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace heat_device {

// One time step. The arrays have a border of one cell, which stays cold.
__global__ void diffuse(const float* old, int old_stride0, float* new_2, int new_stride0) {
  __shared__ __align__(16) float tile[340];
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int x = column + 1;
  int y = row + 1;
  int tx = threadIdx.x + 1;
  int ty = threadIdx.y + 1;

  tile[ty * 34 + tx] = old[y * old_stride0 + x];
  if (ty == 1) {
    tile[tx] = old[(y - 1) * old_stride0 + x];
    tile[306 + tx] = old[(y + 8) * old_stride0 + x];
  }
  if (tx == 1) {
    tile[ty * 34] = old[y * old_stride0 + (x - 1)];
    tile[ty * 34 + 33] = old[y * old_stride0 + (x + 32)];
  }
  __syncthreads();

  float around = tile[(ty - 1) * 34 + tx] + tile[(ty + 1) * 34 + tx] + tile[ty * 34 + (tx - 1)] +
      tile[ty * 34 + (tx + 1)];
  new_2[y * new_stride0 + x] = tile[ty * 34 + tx] + 0.2f * (around - 4.0f * tile[ty * 34 + tx]);
}

}  // namespace heat_device

cudaError_t launch_diffuse(dim3 blocks, dim3 threads, const float* old, int old_shape0, int old_shape1, float* new_2,
    int new_shape0, int new_shape1, cudaStream_t stream) {
  // The kernel counts threads and elements in 32 bits.
  if ((double)blocks.x * threads.x > INT_MAX || (double)old_shape0 * old_shape1 > INT_MAX ||
      (double)new_shape0 * new_shape1 > INT_MAX) {
    return cudaErrorInvalidValue;
  }
  heat_device::diffuse<<<blocks, threads, 0, stream>>>(old, old_shape1, new_2, new_shape1);
  return cudaGetLastError();
}
