/* The functions of the CUDA runtime, for C and C++. */
#pragma once

#include "driver_types.h"

#define CUDART_VERSION 12080

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream);

/* What `kernel<<<...>>>` calls. */
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes __LANEWISE_DEFAULT(0),
                                     cudaStream_t stream __LANEWISE_DEFAULT(0));
cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes __LANEWISE_DEFAULT(0),
                              cudaStream_t stream __LANEWISE_DEFAULT(0));

#ifdef __cplusplus
}
#endif
