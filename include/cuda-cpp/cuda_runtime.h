/* The CUDA runtime. Every .cu file starts with this. */
#pragma once

#define __CUDA_RUNTIME_H__

#include "channel_descriptor.h"
#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "vector_functions.h"

#ifdef __cplusplus
#include "lanewise_host/overloads.h"
#endif

#ifdef __CUDACC__
#include "lanewise_device/all.h"

#ifndef __CUDA_ARCH__
/* Warns if a text that the runtime has given lies in another library than lanewise's. */
extern "C" void __lanewise_confirm_runtime(const char* text);
__attribute__((constructor)) static void __lanewise_start() {
  __lanewise_confirm_runtime(cudaGetErrorName(cudaSuccess));
}
#endif
#endif
