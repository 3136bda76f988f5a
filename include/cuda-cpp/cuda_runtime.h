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
#endif
