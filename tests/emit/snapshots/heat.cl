// Heat spreads across a plate. A kernel with shared-memory tiles and NumPy each work it out, and must agree.
//
// Translated from heat.py by `lanewise emit`.
//
// To OpenCL's compiler this file is the kernels. To a C or C++ program that includes it, it is their launchers.
#ifdef __OPENCL_C_VERSION__

// One time step. The arrays have a border of one cell, which stays cold.
__kernel void diffuse(__global const float* old, int old_stride0, __global float* new, int new_stride0) {
  __attribute__((aligned(16))) __local float tile[340];
  int column = (int)get_global_id(0);
  int row = (int)get_global_id(1);
  int x = column + 1;
  int y = row + 1;
  int tx = (uint)get_local_id(0) + 1;
  int ty = (uint)get_local_id(1) + 1;

  tile[ty * 34 + tx] = old[y * old_stride0 + x];
  if (ty == 1) {
    tile[tx] = old[(y - 1) * old_stride0 + x];
    tile[306 + tx] = old[(y + 8) * old_stride0 + x];
  }
  if (tx == 1) {
    tile[ty * 34] = old[y * old_stride0 + (x - 1)];
    tile[ty * 34 + 33] = old[y * old_stride0 + (x + 32)];
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  float around = tile[(ty - 1) * 34 + tx] + tile[(ty + 1) * 34 + tx] + tile[ty * 34 + (tx - 1)] +
      tile[ty * 34 + (tx + 1)];
  new[y * new_stride0 + x] = tile[ty * 34 + tx] + 0.2f * (around - 4.0f * tile[ty * 34 + tx]);
}

#else

#include <CL/cl.h>
#include <limits.h>
#include <math.h>

// `program` is built from this file. An array is a buffer that starts with its first element, then its extents,
// and then, unless it is contiguous, its strides in elements. A launcher returns as soon as the kernel is queued.

// One time step. The arrays have a border of one cell, which stays cold.
//
// Launches diffuse(old: float32[:, ::1], new: float32[:, ::1]).
static inline cl_int launch_diffuse(cl_command_queue queue, cl_program program, const size_t blocks[3],
    const size_t threads[3], cl_mem old, cl_int old_shape0, cl_int old_shape1, cl_mem new_2, cl_int new_shape0,
    cl_int new_shape1) {
  // The kernel counts threads and elements in 32 bits.
  if ((double)blocks[0] * threads[0] > INT_MAX || blocks[1] > 65535 || blocks[2] > 65535 ||
      threads[0] * threads[1] * threads[2] > 1024 || threads[2] > 64 || (double)old_shape0 * old_shape1 > INT_MAX ||
      (double)new_shape0 * new_shape1 > INT_MAX) {
    return CL_INVALID_VALUE;
  }
  const size_t global_size[3] = {blocks[0] * threads[0], blocks[1] * threads[1], blocks[2] * threads[2]};
  const cl_int old_stride0 = old_shape1;
  const cl_int new_stride0 = new_shape1;
  cl_int status;
  const cl_kernel kernel = clCreateKernel(program, "diffuse", &status);
  if (status != CL_SUCCESS) return status;
  status = clSetKernelArg(kernel, 0, sizeof old, &old);
  if (status == CL_SUCCESS) status = clSetKernelArg(kernel, 1, sizeof old_stride0, &old_stride0);
  if (status == CL_SUCCESS) status = clSetKernelArg(kernel, 2, sizeof new_2, &new_2);
  if (status == CL_SUCCESS) status = clSetKernelArg(kernel, 3, sizeof new_stride0, &new_stride0);
  if (status == CL_SUCCESS) {
    status = clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global_size, threads, 0, NULL, NULL);
  }
  clReleaseKernel(kernel);
  return status;
}

#endif
