// Comes before each source of a PyTorch extension. The stand-in's device tensors are really PyTorch's CPU tensors, so
// here the CUDA device is the CPU, and kernels and PyTorch's own operations take turns on it.
#pragma once

#include <ATen/record_function.h>
#include <c10/core/CPUAllocator.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <torch/extension.h>

#include <mutex>
#include <unordered_set>

namespace lanewise_torch {

/// How many of the extension's functions this thread is in.
inline thread_local int depth = 0;

/// Lets kernels reach the tensors that the extension makes.
class Allocator final : public c10::Allocator {
 public:
  static Allocator& instance() {
    static auto* const made = new Allocator;
    return *made;
  }

  c10::DataPtr allocate(size_t bytes) override {
    c10::DataPtr usual = usual_->allocate(bytes);
    if (depth == 0 || bytes == 0 || usual.get() != usual.get_context() || usual.get_deleter() != usual_->raw_deleter())
      return usual;
    void* data = usual.release_context();
    if (cudaHostRegister(data, bytes, cudaHostRegisterMapped) == cudaSuccess) {
      const std::lock_guard<std::mutex> lock(mutex_);
      registered_.insert(data);
    }
    return {data, data, release, c10::kCPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return release; }
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }

 private:
  Allocator() { c10::SetCPUAllocator(this); }

  static void release(void* data) {
    Allocator& self = instance();
    std::unique_lock<std::mutex> lock(self.mutex_);
    const bool was_registered = self.registered_.erase(data) > 0;
    lock.unlock();
    if (was_registered) {
      cudaDeviceSynchronize();
      cudaHostUnregister(data);
    }
    self.usual_->raw_deleter()(data);
  }

  c10::Allocator* const usual_ = c10::GetCPUAllocator();
  std::mutex mutex_;
  std::unordered_set<void*> registered_;
};

inline std::unique_ptr<at::ObserverContext> wait_for_kernels(const at::RecordFunction&) {
  cudaDeviceSynchronize();
  return nullptr;
}

inline thread_local at::CallbackHandle waiting;

// Python calls these around each of the extension's functions. The second gives a kernel's error, or null.
extern "C" [[gnu::used, gnu::visibility("default")]] inline void lanewise_enter() {
  Allocator::instance();
  if (depth++ == 0) waiting = at::addThreadLocalCallback(at::RecordFunctionCallback(wait_for_kernels));
}
extern "C" [[gnu::used, gnu::visibility("default")]] inline const char* lanewise_leave() {
  if (--depth == 0) at::removeCallback(waiting);
  const cudaError_t waited = cudaDeviceSynchronize(), launched = cudaGetLastError();
  return waited == cudaSuccess && launched == cudaSuccess ? nullptr : cudaGetErrorString(waited ? waited : launched);
}

}  // namespace lanewise_torch

#define C10_CUDA_CHECK(call)                                                                          \
  do {                                                                                                \
    const cudaError_t lanewise_status = (call);                                                       \
    TORCH_CHECK(lanewise_status == cudaSuccess, "CUDA error: ", cudaGetErrorString(lanewise_status)); \
  } while (0)
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())

namespace c10::cuda {

struct CUDAStream {
  cudaStream_t stream() const { return nullptr; }
  operator cudaStream_t() const { return nullptr; }
  void synchronize() const { C10_CUDA_CHECK(cudaDeviceSynchronize()); }
};
inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return {}; }
inline DeviceIndex current_device() { return 0; }

/// There is one device, so there is nothing to switch.
struct CUDAGuard {
  template <class... Device>
  CUDAGuard(const Device&...) {}
};
using OptionalCUDAGuard = CUDAGuard;

}  // namespace c10::cuda

namespace at::cuda {

using namespace c10::cuda;

inline cudaDeviceProp* getCurrentDeviceProperties() {
  static cudaDeviceProp properties;
  static const cudaError_t status = cudaGetDeviceProperties(&properties, 0);
  C10_CUDA_CHECK(status);
  return &properties;
}
inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex) { return getCurrentDeviceProperties(); }

inline cublasHandle_t getCurrentCUDABlasHandle() {
  static thread_local cublasHandle_t handle = nullptr;
  if (handle == nullptr) TORCH_CHECK(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS, "cuBLAS did not start");
  return handle;
}

}  // namespace at::cuda

#define is_cuda is_cpu
#define kCUDA kCPU
