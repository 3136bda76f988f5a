// Smooths a picture, in the words of Pyccel.
//
// lanewise run examples/spellings/pyccel_stencil.py
//
// Translated from pyccel_stencil.py by `lanewise emit`.
//
// An array is the device address of its first element, then its extents, and then, unless it is contiguous,
// its strides in elements. A launcher returns as soon as the kernel is queued.
#pragma once

#include <cuda_runtime.h>

// Launches smooth(a: float64[:, :], out: float64[:, :]).
cudaError_t launch_smooth(dim3 blocks, dim3 threads, const double* a, int a_shape0, int a_shape1, int a_stride0,
    int a_stride1, double* out, int out_shape0, int out_shape1, int out_stride0, int out_stride1,
    cudaStream_t stream = nullptr);
