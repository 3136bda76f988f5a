// Smooths a picture, in the words of Pyccel.
//
// lanewise run examples/spellings/pyccel_stencil.py
//
// Translated from pyccel_stencil.py by `lanewise emit`.
#include "pyccel_stencil.h"

#include <cassert>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace pyccel_stencil_device {

static __device__ double mean_around(const double* a, int a_stride0, int a_stride1, int i, int j) {
  return (a[(i - 1) * a_stride0 + j * a_stride1] + a[(i + 1) * a_stride0 + j * a_stride1] +
      a[i * a_stride0 + (j - 1) * a_stride1] + a[i * a_stride0 + (j + 1) * a_stride1]) / 4.0;
}

__global__ void smooth(
    const double* a, int a_shape0, int a_shape1, int a_stride0, int a_stride1, double* out, int out_stride0,
    int out_stride1) {
  int i = blockIdx.y * blockDim.y + threadIdx.y;
  long long j = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (0 < i && i < a_shape0 - 1 && 0 < j && j < a_shape1 - 1) {
    out[i * out_stride0 + (int)j * out_stride1] = mean_around(a, a_stride0, a_stride1, i, j);
  }
}

}  // namespace pyccel_stencil_device

cudaError_t launch_smooth(dim3 blocks, dim3 threads, const double* a, int a_shape0, int a_shape1, int a_stride0,
    int a_stride1, double* out, int out_shape0, int out_shape1, int out_stride0, int out_stride1, cudaStream_t stream) {
  // The kernel counts threads and elements in 32 bits.
  if ((double)blocks.x * threads.x > INT_MAX ||
      fabs((double)a_shape0 * a_stride0) + fabs((double)a_shape1 * a_stride1) > INT_MAX ||
      fabs((double)out_shape0 * out_stride0) + fabs((double)out_shape1 * out_stride1) > INT_MAX) {
    return cudaErrorInvalidValue;
  }
  pyccel_stencil_device::smooth<<<blocks, threads, 0, stream>>>(a, a_shape0, a_shape1, a_stride0, a_stride1, out,
      out_stride0, out_stride1);
  return cudaGetLastError();
}
