/* Programs include this out of habit. */
#pragma once

#include "cuda_runtime.h"
