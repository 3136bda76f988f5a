// The length of each row of a matrix.
//
// Translated from norms.py by `lanewise emit`.
//
// To OpenCL's compiler this file is the kernels. To a C or C++ program that includes it, it is their launchers.
#ifdef __OPENCL_C_VERSION__

static inline int thread_in_block(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

static inline int lane_id(void) { return thread_in_block() & 31; }

static inline float from_bits_f32(uint bits) { return as_float(bits); }

static inline __attribute__((always_inline)) ulong read_lane(__local ulong* scratch, ulong value, int lane) {
  const int thread = thread_in_block();
  scratch[thread] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong other = scratch[(thread & ~31) + lane];
  barrier(CLK_LOCAL_MEM_FENCE);
  return other;
}

static inline __attribute__((always_inline)) float shfl_down_sync_f32(__local ulong* scratch, uint mask, float value, int distance) {
  const int lane = lane_id(), source = lane + (distance & 31);
  return from_bits_f32(read_lane(scratch, as_int(value), source >= 0 && source < 32 ? source : lane));
}

// The sum of `value` over the warp, in its first lane.
static inline __attribute__((always_inline)) float warp_sum(float value, __local ulong* scratch) {
  int distance = 16;
  while (distance > 0) {
    value += shfl_down_sync_f32(scratch, 0xFFFFFFFFU, value, distance);
    distance >>= 1;
  }
  return value;
}

// Each block of 128 threads takes one row.
__kernel void row_norms(__global const float* matrix, int matrix_shape1, int matrix_stride0, __global float* norms) {
  __local ulong scratch[1024];
  __attribute__((aligned(16))) __local float partial[4];  // one sum for each warp
  int row = (uint)get_group_id(0);
  int thread = (uint)get_local_id(0);

  // Neighbouring threads read neighbouring columns.
  float total = 0.0f;
  for (long column = thread; column < matrix_shape1; column += 128) {
    total += matrix[row * matrix_stride0 + (int)column] * matrix[row * matrix_stride0 + (int)column];
  }

  total = warp_sum(total, scratch);
  if (lane_id() == 0) {
    partial[thread >> 5] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  if (thread == 0) {
    norms[row] = sqrt(partial[0] + partial[1] + partial[2] + partial[3]);
  }
}

#else

#include <CL/cl.h>
#include <limits.h>
#include <math.h>

// `program` is built from this file. An array is a buffer that starts with its first element, then its extents,
// and then, unless it is contiguous, its strides in elements. A launcher returns as soon as the kernel is queued.

// Each block of 128 threads takes one row.
//
// Launches row_norms(matrix: float32[:, ::1], norms: float32[::1]).
static inline cl_int launch_row_norms(cl_command_queue queue, cl_program program, const size_t blocks[3],
    const size_t threads[3], cl_mem matrix, cl_int matrix_shape0, cl_int matrix_shape1, cl_mem norms,
    cl_int norms_shape0) {
  (void)norms_shape0;
  // The kernel counts threads and elements in 32 bits.
  if ((double)blocks[0] * threads[0] > INT_MAX || blocks[1] > 65535 || blocks[2] > 65535 ||
      threads[0] * threads[1] * threads[2] > 1024 || threads[2] > 64 ||
      (double)matrix_shape0 * matrix_shape1 > INT_MAX) {
    return CL_INVALID_VALUE;
  }
  const size_t global_size[3] = {blocks[0] * threads[0], blocks[1] * threads[1], blocks[2] * threads[2]};
  const cl_int matrix_stride0 = matrix_shape1;
  cl_int status;
  const cl_kernel kernel = clCreateKernel(program, "row_norms", &status);
  if (status != CL_SUCCESS) return status;
  status = clSetKernelArg(kernel, 0, sizeof matrix, &matrix);
  if (status == CL_SUCCESS) status = clSetKernelArg(kernel, 1, sizeof matrix_shape1, &matrix_shape1);
  if (status == CL_SUCCESS) status = clSetKernelArg(kernel, 2, sizeof matrix_stride0, &matrix_stride0);
  if (status == CL_SUCCESS) status = clSetKernelArg(kernel, 3, sizeof norms, &norms);
  if (status == CL_SUCCESS) {
    status = clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global_size, threads, 0, NULL, NULL);
  }
  clReleaseKernel(kernel);
  return status;
}

#endif
