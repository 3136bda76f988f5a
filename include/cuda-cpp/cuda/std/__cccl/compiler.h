// Thrust, CUB and libcu++ come from the package nvidia-cuda-cccl, and each of their headers starts with this one. It
// configures them, and goes on to theirs.
#pragma once

#if !__has_include_next(<cuda/std/__cccl/compiler.h>)
#error "Thrust, CUB and libcu++ need the package nvidia-cuda-cccl: run `pip install 'lanewise[cpp]'`"
#endif

// Or they would use the headers of any other toolkit that is installed.
#define CCCL_DISABLE_NVFP8_SUPPORT
#define CCCL_DISABLE_NVTX
// In a kernel, an algorithm runs in the calling thread.
#define CUB_DISABLE_CDP

// They have code for Clang, which is what parses them, but choose nvcc's if they see its macro.
#include <cuda.h>
#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")

// Only nvcc's lambdas hide their types from the host.
#ifdef __CUDACC__
#define __nv_is_extended_device_lambda_closure_type(type) false
#define __nv_is_extended_host_device_lambda_closure_type(type) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(type) false
#endif
