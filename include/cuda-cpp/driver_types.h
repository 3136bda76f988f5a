/* The types and constants of the CUDA runtime. */
#pragma once

#include <limits.h>
#include <stddef.h>

#include "host_defines.h"
#include "vector_types.h"

/* Programs test for this before they name these types. */
#define __DRIVER_TYPES_H__

typedef enum cudaError {
#define __LANEWISE_ERROR(name, number, text) name = number,
#include "lanewise_host/errors.def"
#undef __LANEWISE_ERROR
} cudaError_t;

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;

#include "texture_types.h"
