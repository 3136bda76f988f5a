// The length of each row of a matrix.
//
// Translated from norms.py by `lanewise emit`.
//
// An array is the device address of its first element, then its extents, and then, unless it is contiguous,
// its strides in elements. A launcher returns as soon as the kernel is queued.
#pragma once

#include <cuda_runtime.h>

// Each block of 128 threads takes one row.
//
// Launches row_norms(matrix: float32[:, ::1], norms: float32[::1]).
cudaError_t launch_row_norms(dim3 blocks, dim3 threads, const float* matrix, int matrix_shape0, int matrix_shape1,
    float* norms, int norms_shape0, cudaStream_t stream = nullptr);
