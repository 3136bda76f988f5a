// What device code may use without including anything.
#pragma once

#include "../vector_functions.h"
#include "primitives.h"

__device__ inline void __syncthreads() { __lanewise_op<void>("syncthreads"); }
