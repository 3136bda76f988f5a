// Multiplies float16 matrices with ldmatrix and mma: the real instructions on a GPU, and their emulation on the CPU.
//
// Translated from tensor_cores.py by `lanewise emit`.
//
// An array is the device address of its first element, then its extents, and then, unless it is contiguous,
// its strides in elements. A launcher returns as soon as the kernel is queued.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

// Each block is one warp, and makes 16x16 elements of `a @ b`.
//
// Launches multiply(a: float16[:, ::1], b: float16[:, ::1], out: float32[:, ::1]).
cudaError_t launch_multiply(dim3 blocks, dim3 threads, const __half* a, int a_shape0, int a_shape1, const __half* b,
    int b_shape0, int b_shape1, float* out, int out_shape0, int out_shape1, cudaStream_t stream = nullptr);
