// The driver's calls, on the runtime's.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

#include "cuda.h"
#include "cudart/device.h"
#include "cudart/handles.h"
#include "cudart/images.h"
#include "cudart/memory/copies.h"
#include "lanewise/error.h"

namespace lanewise::cudart {
namespace {

CUresult result_of(cudaError_t error) {
  switch (static_cast<int>(error)) {
#define __LANEWISE_DRIVER_ERROR(name, number) \
  case number: return name;
#include "lanewise_host/driver_errors.def"
#undef __LANEWISE_DRIVER_ERROR
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult driver_api(const auto& body, const char* function = __builtin_FUNCTION()) {
  return result_of(api(body, function));
}

void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUcontext only_context() {
  static const auto context = reinterpret_cast<CUcontext>(next_handle());
  return context;
}

CUresult check_context(CUcontext context) {
  return context == only_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

auto& module_handles() {
  static auto& handles = Handles<CUmodule, Image*>::create("module");
  return handles;
}

/// `read(origin)` gives a `StoredImage`. Its bytes are copied, since kernels are decoded later.
CUmodule load_module(const std::string& origin, auto read) {
  try {
    const auto* kept = new std::string(read(origin).bytes());
    return module_handles().add(std::make_shared<Image*>(&Image::at(kept->data(), origin)));
  } catch (const Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    decline(cudaErrorInvalidKernelImage);
  }
}

/// The address of each parameter in the one buffer that `extra` names.
std::vector<void*> packed_arguments(const Function& function, void** extra) {
  char* buffer = nullptr;
  size_t bytes = 0, offset = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<char*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = given(static_cast<size_t*>(extra[1]));
  }
  std::vector<void*> addresses;
  for (const ir::Parameter& parameter : function.outline().parameters) {
    offset += -offset % parameter.alignment;
    require(buffer != nullptr && offset + parameter.bytes <= bytes, "the buffer is too short for the parameters");
    addresses.push_back(buffer + offset);
    offset += parameter.bytes;
  }
  return addresses;
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) {
  return driver_api([&] { require(flags == 0, "the flags must be 0"); });
}
CUresult cuDriverGetVersion(int* version) { return result_of(cudaDriverGetVersion(version)); }

CUresult cuGetErrorName(CUresult error, const char** text) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *text = nullptr;
#define __LANEWISE_DRIVER_ERROR(name, number) \
  if (error == name) *text = #name;
#include "lanewise_host/driver_errors.def"
#undef __LANEWISE_DRIVER_ERROR
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  const CUresult result = cuGetErrorName(error, text);
  if (result == CUDA_SUCCESS) *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return result;
}

CUresult cuDeviceGetCount(int* count) { return result_of(cudaGetDeviceCount(count)); }

CUresult cuDeviceGet(CUdevice* found, int ordinal) {
  return driver_api([&] {
    check_ordinal(ordinal);
    given(found) = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice ordinal) {
  cudaDeviceProp properties;
  if (name == nullptr || capacity <= 0) return CUDA_ERROR_INVALID_VALUE;
  const cudaError_t error = cudaGetDeviceProperties(&properties, ordinal);
  if (error == cudaSuccess) std::snprintf(name, capacity, "%s", properties.name);
  return result_of(error);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice ordinal) {
  return result_of(cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(which), ordinal));
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice ordinal) {
  const CUresult result = cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, ordinal);
  return result != CUDA_SUCCESS ? result
                                : cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, ordinal);
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice ordinal) {
  return ordinal != 0 ? CUDA_ERROR_INVALID_DEVICE : result_of(cudaMemGetInfo(nullptr, bytes));
}
CUresult cuDeviceCanAccessPeer(int* can, CUdevice ordinal, CUdevice peer) {
  return result_of(cudaDeviceCanAccessPeer(can, ordinal, peer));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice ordinal) {
  return driver_api([&] {
    check_ordinal(ordinal);
    given(context) = only_context();
  });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  return driver_api([&] { check_ordinal(ordinal); });
}
CUresult cuCtxCreate(CUcontext* context, unsigned /*flags*/, CUdevice ordinal) {
  return cuDevicePrimaryCtxRetain(context, ordinal);
}
CUresult cuCtxDestroy(CUcontext context) {
  return context == only_context() ? cuCtxSynchronize() : CUDA_ERROR_INVALID_CONTEXT;
}
CUresult cuCtxGetCurrent(CUcontext* context) { return cuDevicePrimaryCtxRetain(context, 0); }
CUresult cuCtxSetCurrent(CUcontext context) { return context == nullptr ? CUDA_SUCCESS : check_context(context); }
CUresult cuCtxPushCurrent(CUcontext context) { return check_context(context); }
CUresult cuCtxPopCurrent(CUcontext* context) { return context == nullptr ? CUDA_SUCCESS : cuCtxGetCurrent(context); }
CUresult cuCtxGetDevice(CUdevice* ordinal) { return result_of(cudaGetDevice(ordinal)); }
CUresult cuCtxSynchronize() { return result_of(cudaDeviceSynchronize()); }

CUresult cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return result_of(cudaMemGetInfo(free_bytes, total_bytes));
}
CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes) {
  return result_of(cudaMalloc(reinterpret_cast<void**>(pointer), bytes));
}
CUresult cuMemAllocManaged(CUdeviceptr* pointer, size_t bytes, unsigned flags) {
  return result_of(cudaMallocManaged(reinterpret_cast<void**>(pointer), bytes, flags));
}
CUresult cuMemFree(CUdeviceptr pointer) { return result_of(cudaFree(pointer_to(pointer))); }
CUresult cuMemAllocHost(void** pointer, size_t bytes) { return result_of(cudaMallocHost(pointer, bytes)); }
CUresult cuMemFreeHost(void* pointer) { return result_of(cudaFreeHost(pointer)); }

CUresult cuMemcpy(CUdeviceptr target, CUdeviceptr source, size_t bytes) {
  return result_of(cudaMemcpy(pointer_to(target), pointer_to(source), bytes, cudaMemcpyDefault));
}
CUresult cuMemcpyHtoD(CUdeviceptr target, const void* source, size_t bytes) {
  return result_of(cudaMemcpy(pointer_to(target), source, bytes, cudaMemcpyHostToDevice));
}
CUresult cuMemcpyDtoH(void* target, CUdeviceptr source, size_t bytes) {
  return result_of(cudaMemcpy(target, pointer_to(source), bytes, cudaMemcpyDeviceToHost));
}
CUresult cuMemcpyDtoD(CUdeviceptr target, CUdeviceptr source, size_t bytes) {
  return result_of(cudaMemcpy(pointer_to(target), pointer_to(source), bytes, cudaMemcpyDeviceToDevice));
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, size_t bytes, CUstream stream) {
  return result_of(cudaMemcpyAsync(pointer_to(target), source, bytes, cudaMemcpyHostToDevice, stream));
}
CUresult cuMemcpyDtoHAsync(void* target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return result_of(cudaMemcpyAsync(target, pointer_to(source), bytes, cudaMemcpyDeviceToHost, stream));
}
CUresult cuMemsetD8(CUdeviceptr target, unsigned char value, size_t count) {
  return result_of(cudaMemset(pointer_to(target), value, count));
}
CUresult cuMemsetD32(CUdeviceptr target, unsigned value, size_t count) {
  return driver_api([&] { fill_now({{pointer_to(target)}, {count, 1, 1}, value, sizeof(value)}); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return result_of(cudaStreamCreateWithFlags(stream, flags));
}
CUresult cuStreamDestroy(CUstream stream) { return result_of(cudaStreamDestroy(stream)); }
CUresult cuStreamSynchronize(CUstream stream) { return result_of(cudaStreamSynchronize(stream)); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return result_of(cudaStreamWaitEvent(stream, event, flags));
}
CUresult cuEventCreate(CUevent* event, unsigned flags) { return result_of(cudaEventCreateWithFlags(event, flags)); }
CUresult cuEventDestroy(CUevent event) { return result_of(cudaEventDestroy(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return result_of(cudaEventRecord(event, stream)); }
CUresult cuEventSynchronize(CUevent event) { return result_of(cudaEventSynchronize(event)); }
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return result_of(cudaEventElapsedTime(milliseconds, start, end));
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return driver_api([&] {
    std::ifstream file(&given(path), std::ios::binary);
    if (!file) decline(cudaErrorFileNotFound);
    const std::string contents(std::istreambuf_iterator<char>(file), {});
    given(module) = load_module(path, [&](const std::string& origin) { return saved::StoredImage(contents, origin); });
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return driver_api([&] {
    const char* start = &given(static_cast<const char*>(image));
    given(module) =
        load_module("the module", [&](const std::string& origin) { return saved::StoredImage::at(start, origin); });
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return driver_api([&] { (*module_handles().take(module))->unload(); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) {
  return driver_api([&] {
    Function* found = (*module_handles()[module])->function(&given(symbol));
    if (found == nullptr) decline(cudaErrorSymbolNotFound);
    given(function) = handle_of(*found);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* pointer, size_t* bytes, CUmodule module, const char* symbol) {
  return driver_api([&] {
    Image& image = **module_handles()[module];
    const std::optional<size_t> object = image.object(&given(symbol));
    if (!object) decline(cudaErrorSymbolNotFound);
    if (pointer != nullptr) *pointer = image.objects()[*object].address();
    if (bytes != nullptr) *bytes = image.objects()[*object].bytes;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  std::vector<void*> unpacked;
  if (arguments == nullptr && extra != nullptr) {
    const CUresult result = driver_api([&] { unpacked = packed_arguments(function_at(function), extra); });
    if (result != CUDA_SUCCESS) return result;
    arguments = unpacked.data();
  }
  return result_of(cudaLaunchKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments,
                                    shared_bytes, stream));
}

}  // extern "C"
}  // namespace lanewise::cudart
