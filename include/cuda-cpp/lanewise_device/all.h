// What device code may use without including anything.
#pragma once

#include "../vector_functions.h"
#include "primitives.h"

// These come before the standard headers, whose templates must see them.
#include "heap.h"
#include "maths.h"

// nvcc gives every file these, and programs rely on it.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <utility>

#include "atomics.h"
#include "builtins.h"
#include "extremes.h"
#include "integers.h"
#include "memory.h"
#include "rounding_intrinsics.h"
#include "special_functions.h"
#include "textures.h"
#include "threads.h"
#include "warp.h"
#ifdef __CUDACC_RDC__
#include "launches.h"
#endif

namespace std {
using ::clock;
using ::free;
using ::malloc;
using ::memcpy;
using ::memmove;
using ::memset;
using ::printf;
}  // namespace std
