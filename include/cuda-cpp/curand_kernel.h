// cuRAND's device API: the generators XORWOW, Philox 4x32-10 and MRG32k3a, with the same sequences.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "curand.h"
#include "lanewise_random/distributions.h"

// These need tables of parameters that only NVIDIA's library holds.
#define __LANEWISE_NO_GENERATOR(name, kind)                                                 \
  struct __attribute__((unavailable("the " kind " generators are not supported"))) name {}; \
  typedef name name##_t __attribute__((unavailable("the " kind " generators are not supported")))
#ifdef __clang__
__LANEWISE_NO_GENERATOR(curandStateSobol32, "Sobol");
__LANEWISE_NO_GENERATOR(curandStateSobol64, "Sobol");
__LANEWISE_NO_GENERATOR(curandStateScrambledSobol32, "Sobol");
__LANEWISE_NO_GENERATOR(curandStateScrambledSobol64, "Sobol");
__LANEWISE_NO_GENERATOR(curandStateMtgp32, "Mersenne Twister");
#endif
#undef __LANEWISE_NO_GENERATOR
