// Launches from kernels (dynamic parallelism).
//
// A kernel cannot wait for those that it launches, so they may all start when it has ended. It lists them in a
// variable, which the runtime then reads.
#pragma once

#include "../cuda_runtime_api.h"

/// The kernel's parameters follow, each at the next multiple of 16 bytes.
struct alignas(16) __lanewise_launch_t {
  unsigned kernel;  ///< Its place in the image.
  unsigned bytes;   ///< With the parameters.
  dim3 grid, block;
  size_t shared_bytes;
  bool is_tail;
};

struct __lanewise_launches_t {
  unsigned long long used;
  alignas(16) char list[16 << 20];
};

#ifdef __CUDACC_RDC__
#include "heap.h"

#define cudaStreamTailLaunch ((cudaStream_t)0x3)
#define cudaStreamFireAndForget ((cudaStream_t)0x4)

inline __device__ __lanewise_launches_t __lanewise_launches;

namespace __lanewise_builtins {
/// The front end calls this for `<<<...>>>`, and puts the parameters where it says.
__device__ inline char* list_launch(unsigned kernel, unsigned parameter_bytes, dim3 grid, dim3 block,
                                    size_t shared_bytes, cudaStream_t stream) {
  const unsigned long long bytes = sizeof(__lanewise_launch_t) + parameter_bytes;
  const unsigned long long start = __lanewise_op<unsigned long long>("atomic_add", &__lanewise_launches.used, bytes);
  if (start + bytes > sizeof __lanewise_launches.list)
    __lanewise_raise(cudaErrorLaunchPendingCountExceeded, "the launches that one kernel makes need more than 16 MiB");
  auto* launch = reinterpret_cast<__lanewise_launch_t*>(__lanewise_launches.list + start);
  *launch = {kernel, static_cast<unsigned>(bytes), grid, block, shared_bytes, stream == cudaStreamTailLaunch};
  return reinterpret_cast<char*>(launch + 1);
}
}  // namespace __lanewise_builtins

// The launches run in the order in which they were made, which keeps every order that streams and events can ask for.
// One that is wrong fails its parent, so no error is left to ask about.
extern "C" {
__device__ inline cudaError_t cudaGetLastError() { return cudaSuccess; }
__device__ inline cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
__device__ inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return *stream = nullptr, cudaSuccess;
}
__device__ inline cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
__device__ inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return *event = nullptr, cudaSuccess;
}
__device__ inline cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t = nullptr) { return cudaSuccess; }
__device__ inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) { return cudaSuccess; }
__device__ inline cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
__device__ inline cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return (*pointer = malloc(bytes)) != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}
__device__ inline cudaError_t cudaFree(void* pointer) { return free(pointer), cudaSuccess; }
__device__ inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaSuccess ? "no error" : error == cudaErrorInvalidValue ? "invalid argument" : "out of memory";
}
}

// A copy is a launch too, which gives it its place in the order. Without a source, it fills.
template <int kUnused>
__global__ void __lanewise_set_bytes(char* target, const char* source, int value, size_t bytes) {
  for (size_t k = threadIdx.x; k < bytes; k += blockDim.x) target[k] = source != nullptr ? source[k] : value;
}
template <int kUnused = 0>
__device__ cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind,
                                       cudaStream_t stream = nullptr) {
  if (source == nullptr) return bytes == 0 ? cudaSuccess : cudaErrorInvalidValue;
  __lanewise_set_bytes<kUnused><<<1, 256, 0, stream>>>((char*)target, (const char*)source, 0, bytes);
  return cudaSuccess;
}
template <int kUnused = 0>
__device__ cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t stream = nullptr) {
  __lanewise_set_bytes<kUnused><<<1, 256, 0, stream>>>((char*)target, nullptr, value, bytes);
  return cudaSuccess;
}
#endif
