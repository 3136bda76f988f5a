// Heat spreads across a plate. A kernel with shared-memory tiles and NumPy each work it out, and must agree.
//
// Translated from heat.py by `lanewise emit`.
//
// An array is the device address of its first element, then its extents, and then, unless it is contiguous,
// its strides in elements. A launcher returns as soon as the kernel is queued.
#pragma once

#include <cuda_runtime.h>

// One time step. The arrays have a border of one cell, which stays cold.
//
// Launches diffuse(old: float32[:, ::1], new: float32[:, ::1]).
cudaError_t launch_diffuse(dim3 blocks, dim3 threads, const float* old, int old_shape0, int old_shape1, float* new_2,
    int new_shape0, int new_shape1, cudaStream_t stream = nullptr);
