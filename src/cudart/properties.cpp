// What the device says of itself.
#include <cstdio>
#include <map>
#include <string_view>

#include "cudart/device.h"

namespace lanewise::cudart {
namespace {

std::map<int, int> all_attributes() {
  const auto& listed = device().driver().info().attributes;
  const std::map<std::string_view, int64_t> own(listed.begin(), listed.end());
  std::map<int, int> all;
  const auto add = [&](int number, std::string_view name, int otherwise) {
    all[number] = own.contains(name) ? static_cast<int>(own.at(name)) : otherwise;
  };
#define __LANEWISE_ATTRIBUTE(name, driver_name, number, value) add(number, #driver_name, value);
#include "lanewise_host/attributes.def"
#undef __LANEWISE_ATTRIBUTE
  return all;
}

cudaDeviceProp describe_device() {
  const DeviceInfo& info = device().driver().info();
  const auto size = [](cudaDeviceAttr which) { return static_cast<size_t>(attribute(which)); };
  cudaDeviceProp properties = {
      .totalGlobalMem = static_cast<size_t>(info.memory_bytes),
      .totalConstMem = size(cudaDevAttrTotalConstantMemory),
      .memPitch = size(cudaDevAttrMaxPitch),
      .sharedMemPerBlock = size(cudaDevAttrMaxSharedMemoryPerBlock),
      .sharedMemPerBlockOptin = size(cudaDevAttrMaxSharedMemoryPerBlockOptin),
      .sharedMemPerMultiprocessor = size(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
      .reservedSharedMemPerBlock = size(cudaDevAttrReservedSharedMemoryPerBlock),
      .textureAlignment = size(cudaDevAttrTextureAlignment),
      .texturePitchAlignment = size(cudaDevAttrTexturePitchAlignment),
      .surfaceAlignment = size(cudaDevAttrSurfaceAlignment),
      .major = attribute(cudaDevAttrComputeCapabilityMajor),
      .minor = attribute(cudaDevAttrComputeCapabilityMinor),
      .multiProcessorCount = attribute(cudaDevAttrMultiProcessorCount),
      .warpSize = attribute(cudaDevAttrWarpSize),
      .maxThreadsPerBlock = attribute(cudaDevAttrMaxThreadsPerBlock),
      .maxThreadsDim = {attribute(cudaDevAttrMaxBlockDimX), attribute(cudaDevAttrMaxBlockDimY),
                        attribute(cudaDevAttrMaxBlockDimZ)},
      .maxGridSize = {attribute(cudaDevAttrMaxGridDimX), attribute(cudaDevAttrMaxGridDimY),
                      attribute(cudaDevAttrMaxGridDimZ)},
      .maxThreadsPerMultiProcessor = attribute(cudaDevAttrMaxThreadsPerMultiProcessor),
      .maxBlocksPerMultiProcessor = attribute(cudaDevAttrMaxBlocksPerMultiprocessor),
      .regsPerBlock = attribute(cudaDevAttrMaxRegistersPerBlock),
      .regsPerMultiprocessor = attribute(cudaDevAttrMaxRegistersPerMultiprocessor),
      .clockRate = attribute(cudaDevAttrClockRate),
      .memoryClockRate = attribute(cudaDevAttrMemoryClockRate),
      .memoryBusWidth = attribute(cudaDevAttrGlobalMemoryBusWidth),
      .singleToDoublePrecisionPerfRatio = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio),
      .l2CacheSize = attribute(cudaDevAttrL2CacheSize),
      .persistingL2CacheMaxSize = attribute(cudaDevAttrMaxPersistingL2CacheSize),
      .accessPolicyMaxWindowSize = attribute(cudaDevAttrMaxAccessPolicyWindowSize),
      .maxTexture1D = attribute(cudaDevAttrMaxTexture1DWidth),
      .maxTexture1DLinear = attribute(cudaDevAttrMaxTexture1DLinearWidth),
      .maxTexture1DLayered = {attribute(cudaDevAttrMaxTexture1DLayeredWidth),
                              attribute(cudaDevAttrMaxTexture1DLayeredLayers)},
      .maxTextureCubemap = attribute(cudaDevAttrMaxTextureCubemapWidth),
      .maxTexture2D = {attribute(cudaDevAttrMaxTexture2DWidth), attribute(cudaDevAttrMaxTexture2DHeight)},
      .maxTexture2DLinear = {attribute(cudaDevAttrMaxTexture2DLinearWidth),
                             attribute(cudaDevAttrMaxTexture2DLinearHeight),
                             attribute(cudaDevAttrMaxTexture2DLinearPitch)},
      .maxTexture2DLayered = {attribute(cudaDevAttrMaxTexture2DLayeredWidth),
                              attribute(cudaDevAttrMaxTexture2DLayeredHeight),
                              attribute(cudaDevAttrMaxTexture2DLayeredLayers)},
      .maxTexture3D = {attribute(cudaDevAttrMaxTexture3DWidth), attribute(cudaDevAttrMaxTexture3DHeight),
                       attribute(cudaDevAttrMaxTexture3DDepth)},
      .maxSurface1D = attribute(cudaDevAttrMaxSurface1DWidth),
      .maxSurface2D = {attribute(cudaDevAttrMaxSurface2DWidth), attribute(cudaDevAttrMaxSurface2DHeight)},
      .pciBusID = attribute(cudaDevAttrPciBusId),
      .pciDeviceID = attribute(cudaDevAttrPciDeviceId),
      .pciDomainID = attribute(cudaDevAttrPciDomainId),
      .isMultiGpuBoard = attribute(cudaDevAttrIsMultiGpuBoard),
      .multiGpuBoardGroupID = attribute(cudaDevAttrMultiGpuBoardGroupID),
      .computeMode = attribute(cudaDevAttrComputeMode),
      .integrated = attribute(cudaDevAttrIntegrated),
      .tccDriver = attribute(cudaDevAttrTccDriver),
      .ECCEnabled = attribute(cudaDevAttrEccEnabled),
      .kernelExecTimeoutEnabled = attribute(cudaDevAttrKernelExecTimeout),
      .computePreemptionSupported = attribute(cudaDevAttrComputePreemptionSupported),
      .deviceOverlap = attribute(cudaDevAttrGpuOverlap),
      .asyncEngineCount = attribute(cudaDevAttrAsyncEngineCount),
      .concurrentKernels = attribute(cudaDevAttrConcurrentKernels),
      .streamPrioritiesSupported = attribute(cudaDevAttrStreamPrioritiesSupported),
      .globalL1CacheSupported = attribute(cudaDevAttrGlobalL1CacheSupported),
      .localL1CacheSupported = attribute(cudaDevAttrLocalL1CacheSupported),
      .unifiedAddressing = attribute(cudaDevAttrUnifiedAddressing),
      .canMapHostMemory = attribute(cudaDevAttrCanMapHostMemory),
      .canUseHostPointerForRegisteredMem = attribute(cudaDevAttrCanUseHostPointerForRegisteredMem),
      .hostNativeAtomicSupported = attribute(cudaDevAttrHostNativeAtomicSupported),
      .hostRegisterSupported = attribute(cudaDevAttrHostRegisterSupported),
      .hostRegisterReadOnlySupported = attribute(cudaDevAttrHostRegisterReadOnlySupported),
      .memoryPoolsSupported = attribute(cudaDevAttrMemoryPoolsSupported),
      .managedMemory = attribute(cudaDevAttrManagedMemory),
      .concurrentManagedAccess = attribute(cudaDevAttrConcurrentManagedAccess),
      .directManagedMemAccessFromHost = attribute(cudaDevAttrDirectManagedMemAccessFromHost),
      .pageableMemoryAccess = attribute(cudaDevAttrPageableMemoryAccess),
      .pageableMemoryAccessUsesHostPageTables = attribute(cudaDevAttrPageableMemoryAccessUsesHostPageTables),
      .cooperativeLaunch = attribute(cudaDevAttrCooperativeLaunch),
      .cooperativeMultiDeviceLaunch = attribute(cudaDevAttrCooperativeMultiDeviceLaunch),
      .clusterLaunch = attribute(cudaDevAttrClusterLaunch),
  };
  std::snprintf(properties.name, sizeof(properties.name), "lanewise on %s", info.name.c_str());
  return properties;
}

}  // namespace

int attribute(cudaDeviceAttr which) {
  static const auto& all = *new auto(all_attributes());
  const auto found = all.find(which);
  require(found != all.end(), "there is no attribute ", static_cast<int>(which));
  return found->second;
}

extern "C" {

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  return query([&] {
    check_ordinal(ordinal);
    given(properties) = describe_device();
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int ordinal) {
  return query([&] {
    check_ordinal(ordinal);
    given(value) = attribute(which);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int capacity, int ordinal) {
  return query([&] {
    check_ordinal(ordinal);
    require(capacity > 0, "there is no room for the text");
    std::snprintf(&given(text), capacity, "%04x:%02x:%02x.0", attribute(cudaDevAttrPciDomainId),
                  attribute(cudaDevAttrPciBusId), attribute(cudaDevAttrPciDeviceId));
  });
}

}  // extern "C"
}  // namespace lanewise::cudart
