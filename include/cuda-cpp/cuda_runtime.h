/* The CUDA runtime. Every .cu file starts with this. */
#pragma once

#include "host_defines.h"
#include "vector_types.h"

#include "cuda_runtime_api.h"

#ifdef __CUDACC__
#include "lanewise_device/all.h"
#endif
