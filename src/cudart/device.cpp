#include "cudart/device.h"

#include <array>
#include <atomic>

#include "cudart/graphs/capture.h"
#include "cudart/graphs/graph.h"
#include "cudart/images.h"
#include "cudart/memory/allocations.h"
#include "cudart/memory/arrays.h"
#include "cudart/streams.h"
#include "cudart/watcher.h"
#include "runtime/kernel/image_binding.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::cudart {
namespace {

/// A GPU's behaviour depends on these. Here they are only remembered.
struct DeviceSettings {
  std::array<size_t, cudaLimitPersistingL2CacheSize + 1> limits = {1024, size_t{8} << 20, 0, 2, 2048, 64, 0};
  unsigned flags = 0;
  cudaFuncCache cache = cudaFuncCachePreferNone;
};
DeviceSettings device_settings;

size_t& limit_of(cudaLimit limit) {
  if (static_cast<size_t>(limit) >= device_settings.limits.size()) decline(cudaErrorUnsupportedLimit);
  return device_settings.limits[limit];
}

}  // namespace

runtime::DeviceState& device() {
  static runtime::DeviceState& cpu = []() -> runtime::DeviceState& {
    start_tools();
    return Device("cpu").state();
  }();
  return cpu;
}

void check_ordinal(int ordinal) {
  if (ordinal != 0) decline(cudaErrorInvalidDevice);
}

void synchronize_device() { Device(device()).synchronize(); }

extern "C" {

cudaError_t cudaRuntimeGetVersion(int* version) {
  return query([&] { given(version) = CUDART_VERSION; });
}
cudaError_t cudaDriverGetVersion(int* version) {
  return query([&] { given(version) = CUDART_VERSION; });
}
cudaError_t cudaGetDeviceCount(int* count) {
  return query([&] { given(count) = 1; });
}
cudaError_t cudaGetDevice(int* ordinal) {
  return query([&] { given(ordinal) = 0; });
}
cudaError_t cudaSetDevice(int ordinal) {
  return query([&] { check_ordinal(ordinal); });
}
cudaError_t cudaChooseDevice(int* ordinal, const cudaDeviceProp* /*wanted*/) { return cudaGetDevice(ordinal); }

cudaError_t cudaInitDevice(int ordinal, unsigned /*device_flags*/, unsigned /*flags*/) {
  return cudaSetDevice(ordinal);
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return query([&] { device_settings.flags = flags; });
}
cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return query([&] { given(flags) = device_settings.flags | cudaDeviceMapHost; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api([&] {
    if (limit != cudaLimitMallocHeapSize) return void(limit_of(limit) = value);
    if (value > static_cast<size_t>(device().driver().info().memory_bytes)) decline(cudaErrorMemoryAllocation);
    require(runtime::device_heap::resize(value), "the heap cannot change once a kernel has used malloc");
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api(
      [&] { given(value) = limit == cudaLimitMallocHeapSize ? runtime::device_heap::bytes() : limit_of(limit); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api([&] { device_settings.cache = preference; });
}
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api([&] { given(preference) = device_settings.cache; });
}
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*banks*/) {
  return api([] {});
}
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return api([&] { given(banks) = cudaSharedMemBankSizeFourByte; });
}
cudaError_t cudaCtxResetPersistingL2Cache() {
  return api([] {});
}

// A device is not its own peer.

cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer) {
  return query([&] {
    check_ordinal(ordinal);
    check_ordinal(peer);
    given(can) = 0;
  });
}
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return api([] { decline(cudaErrorInvalidDevice); });
}
cudaError_t cudaDeviceDisablePeerAccess(int /*peer*/) {
  return api([] { decline(cudaErrorInvalidDevice); });
}
cudaError_t cudaDeviceGetP2PAttribute(int* /*value*/, cudaDeviceP2PAttr /*attribute*/, int /*device*/, int /*peer*/) {
  return query([] { decline(cudaErrorInvalidDevice); });
}

cudaError_t cudaDeviceSynchronize() {
  return api([] {
    refuse_in_any_capture();
    synchronize_device();
  });
}

cudaError_t cudaDeviceReset() {
  api(synchronize_device);
  return query([] {
    device().finish();
    for (const auto queues = device().queues(); const auto& queue : *queues) queue->reports().take_unheard_errors();
    reset_captures();
    reset_graphs();
    reset_streams();
    reset_textures();
    reset_arrays();
    reset_allocations();
    reset_images();
    runtime::device_heap::reset();
    device().pool().trim();
    device_settings = {};
    forget_errors();
  });
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

}  // extern "C"
}  // namespace lanewise::cudart
