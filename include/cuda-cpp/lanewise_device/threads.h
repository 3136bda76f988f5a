// Barriers, fences, the clock, and ways to stop.
#pragma once

#include "primitives.h"

namespace __lanewise_builtins {
// Clang has this name as a builtin.
__device__ inline void __syncthreads() { __lanewise_op<void>("syncthreads"); }
}  // namespace __lanewise_builtins

__device__ inline int __syncthreads_count(int vote) { return __lanewise_op<int>("syncthreads_count", vote != 0); }
__device__ inline int __syncthreads_and(int vote) { return __lanewise_op<int>("syncthreads_and", vote != 0); }
__device__ inline int __syncthreads_or(int vote) { return __lanewise_op<int>("syncthreads_or", vote != 0); }

__device__ inline void __threadfence_block() { __lanewise_op<void>("threadfence_block"); }
__device__ inline void __threadfence() { __lanewise_op<void>("threadfence"); }
__device__ inline void __threadfence_system() { __lanewise_op<void>("threadfence_system"); }
__device__ inline void __nanosleep(unsigned nanoseconds) { __lanewise_op<void>("nanosleep", nanoseconds); }

// A launch starts only when the one before it has ended.
__device__ inline void cudaGridDependencySynchronize() {}
__device__ inline void cudaTriggerProgrammaticLaunchCompletion() {}

__device__ inline void __trap() { __lanewise_raise(719, "__trap() was called"); }
__device__ inline void __brkpt() { __lanewise_raise(719, "__brkpt() was called"); }
__device__ inline void __prof_trigger(int) {}

/// The twin models no time. Its clock moves on whenever a thread reads it, so that a loop that waits for it ends.
inline __device__ long long __lanewise_clock;
__device__ inline long long clock64() { return __lanewise_op<long long>("atomic_add", &__lanewise_clock, 64LL); }
__device__ inline long clock() { return clock64(); }
