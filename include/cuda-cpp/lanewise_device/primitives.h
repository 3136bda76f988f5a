// What the front end knows by name. The rest of the device library is ordinary C++ over these.
#pragma once

#include "../vector_types.h"
#include "weak.h"

/// The operation of the IR that has this text. One pointer stands for a row's buffer and offset. An atomic's
/// text may end in ".sys", which tells the checker that the host may use the element at the same time.
template <class Result, class... Operands>
__device__ Result __lanewise_op(const char* name, Operands... operands);
/// Ends the thread, and fails the launch with this error of CUDA's.
__device__ void __lanewise_raise(int code, const char* message);
/// A compile error at the user's line, if a kernel reaches it.
__device__ void __lanewise_unsupported(const char* feature);

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
constexpr int warpSize = 32;
#ifdef __CUDA_ARCH__
constexpr int __lanewise_architecture = __CUDA_ARCH__;
#endif

extern "C" {
__device__ int printf(const char* format, ...);
__device__ void __assert_fail(const char* condition, const char* file, unsigned int line, const char* function);
__device__ void* memcpy(void* to, const void* from, __SIZE_TYPE__ bytes);
__device__ void* memmove(void* to, const void* from, __SIZE_TYPE__ bytes);
__device__ void* memset(void* to, int byte, __SIZE_TYPE__ bytes);
}

namespace __lanewise {

template <class Type>
struct Identity {
  using type = Type;
};

template <class, int... kIndices>
struct Sequence {
  template <class Body>
  __device__ static void each(Body& body) {
    (body(kIndices), ...);
  }
};

/// Calls `body` with 0 up to `kCount` - 1 and no loop, so that arrays that it indexes can stay in registers.
template <int kCount, class Body>
__device__ void unrolled(Body body) {
  __make_integer_seq<Sequence, int, kCount>::each(body);
}

__device__ inline unsigned lane() { return __lanewise_op<int>("laneid"); }

}  // namespace __lanewise
