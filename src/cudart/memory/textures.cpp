// A texture or surface object is the address of a descriptor in device memory, which the device library reads.
#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "cudart/device.h"
#include "cudart/memory/arrays.h"
#include "lanewise_device/texture_descriptor.h"
#include "runtime/memory/pointers.h"
#include "runtime/queue/queue_state.h"

namespace lanewise::cudart {
namespace {

using Descriptor = __lanewise_texture;

struct TextureObject {
  std::shared_ptr<runtime::Reachable> descriptors;
  cudaResourceDesc resource;
  cudaTextureDesc sampling;
};

struct TextureObjects {
  std::mutex mutex;
  std::unordered_map<unsigned long long, TextureObject> by_address;
};

TextureObjects& texture_objects() {
  static auto& instance = *new TextureObjects;
  return instance;
}

Descriptor descriptor_of(void* data, const cudaChannelFormatDesc& format, cudaExtent extent, size_t row_bytes) {
  return {.data = static_cast<char*>(data),
          .row_bytes = row_bytes,
          .slice_bytes = row_bytes * extent.height,
          .width = static_cast<int>(extent.width),
          .height = static_cast<int>(extent.height),
          .depth = static_cast<int>(extent.depth),
          .texel_bytes = static_cast<int>(texel_bytes_of(format)),
          .channels = channels_of(format),
          .channel_bits = format.x,
          .channel_kind = format.f,
          .levels = 1};
}

Descriptor descriptor_of(const TexelArray& array) {
  return descriptor_of(array.texels->data, array.format, array.extent, array.row_bytes());
}

Descriptor descriptor_of_rows(void* data, const cudaChannelFormatDesc& format, size_t width, size_t height,
                              size_t pitch) {
  const auto address = reinterpret_cast<uintptr_t>(data);
  if (!runtime::Reachable::holding(address)) {
    throw Failure{cudaErrorInvalidValue, Mistake::InvalidPointer,
                  cat("the texture's pointer ", runtime::explain_pointer(address))};
  }
  const auto most = static_cast<size_t>(attribute(cudaDevAttrMaxTexture1DLinearWidth));
  require(width > 0 && height > 0 && width <= most && height <= most, "an extent is 0 or too large");
  require(pitch >= width * texel_bytes_of(format), "the rows do not fit their pitch");
  require(address % attribute(cudaDevAttrTextureAlignment) == 0 &&
              (height == 1 || pitch % attribute(cudaDevAttrTexturePitchAlignment) == 0),
          "the pointer or the pitch is not aligned as textures need");
  return descriptor_of(data, format, {width, height, 1}, pitch);
}

std::vector<Descriptor> descriptors_of(const cudaResourceDesc& resource) {
  switch (resource.resType) {
    case cudaResourceTypeArray: return {descriptor_of(*array_at(resource.res.array.array))};
    case cudaResourceTypeLinear: {
      const auto& [data, format, bytes] = resource.res.linear;
      return {descriptor_of_rows(data, format, bytes / texel_bytes_of(format), 1, bytes)};
    }
    case cudaResourceTypePitch2D: {
      const auto& [data, format, width, height, pitch] = resource.res.pitch2D;
      return {descriptor_of_rows(data, format, width, height, pitch)};
    }
    case cudaResourceTypeMipmappedArray: {
      std::vector<Descriptor> all;
      for (const auto& level : levels_of(resource.res.mipmap.mipmap)) all.push_back(descriptor_of(*level));
      return all;
    }
  }
  fail(cudaErrorInvalidValue, "the resource has no valid type");
}

void add_sampling(Descriptor& level, const cudaTextureDesc& sampling, size_t levels) {
  const bool is_float = level.channel_kind == cudaChannelFormatKindFloat;
  const bool normalizes = sampling.readMode == cudaReadModeNormalizedFloat && !is_float;
  if (normalizes && level.channel_bits == 32)
    fail(cudaErrorInvalidNormSetting, "32-bit integers cannot be read as normalised floats");
  if (sampling.filterMode == cudaFilterModeLinear && !is_float && !normalizes) {
    fail(cudaErrorInvalidFilterSetting, "only what is read as a float can be filtered");
  }
  if (sampling.sRGB != 0) fail(cudaErrorNotSupported, "sRGB textures are not supported");
  for (int axis = 0; axis < 3; ++axis) {
    const cudaTextureAddressMode mode = sampling.addressMode[axis];
    const bool repeats = mode == cudaAddressModeWrap || mode == cudaAddressModeMirror;
    level.address_mode[axis] = repeats && sampling.normalizedCoords == 0 ? cudaAddressModeClamp : mode;
  }
  level.filter_mode = sampling.filterMode;
  level.read_mode = normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  level.normalized_coordinates = sampling.normalizedCoords != 0 ? 1 : 0;
  std::ranges::copy(sampling.borderColor, level.border_color);
  level.levels = static_cast<int>(levels);
  level.mipmap_filter_mode = sampling.mipmapFilterMode;
  level.level_bias = sampling.mipmapLevelBias;
  level.min_level = sampling.minMipmapLevelClamp;
  level.max_level = sampling.maxMipmapLevelClamp;
}

unsigned long long create_object(const std::vector<Descriptor>& levels, const cudaResourceDesc& resource,
                                 const cudaTextureDesc& sampling) {
  const std::string_view bytes(reinterpret_cast<const char*>(levels.data()), levels.size() * sizeof(Descriptor));
  auto descriptors = runtime::Reachable::holding_copy(device(), bytes, bytes.size(), runtime::Reachable::Kind::Internal,
                                                      "a texture object");
  const uint64_t address = descriptors->address();
  const std::lock_guard lock(texture_objects().mutex);
  texture_objects().by_address[address] = {std::move(descriptors), resource, sampling};
  return address;
}

TextureObject object_at(unsigned long long address) {
  const std::lock_guard lock(texture_objects().mutex);
  const auto found = texture_objects().by_address.find(address);
  require(found != texture_objects().by_address.end(), "the object was never created, or has been destroyed");
  return found->second;
}

/// Programs destroy an object as soon as they have launched its last kernel.
void destroy_object(unsigned long long address) {
  if (address == 0) return;
  const TextureObject object = object_at(address);
  for (const auto queues = device().queues(); const auto& queue : *queues) {
    if (queue->has_unfinished_work())
      queue->retain(queue->latest_ticket(), object.descriptors, object.descriptors->bytes);
  }
  const std::lock_guard lock(texture_objects().mutex);
  texture_objects().by_address.erase(address);
}

}  // namespace

void reset_textures() {
  const std::lock_guard lock(texture_objects().mutex);
  texture_objects().by_address.clear();
}

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* /*view*/) {
  return api([&] {
    std::vector<Descriptor> levels = descriptors_of(given(resource));
    cudaTextureDesc used = given(sampling);
    if (resource->resType == cudaResourceTypeLinear) used.filterMode = cudaFilterModePoint;
    for (Descriptor& level : levels) add_sampling(level, used, levels.size());
    given(texture) = create_object(levels, *resource, *sampling);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return api([&] {
    require(given(resource).resType == cudaResourceTypeArray, "a surface needs an array");
    given(surface) = create_object(descriptors_of(*resource), *resource, {});
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return api([&] { destroy_object(texture); });
}
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return api([&] { destroy_object(surface); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return api([&] { given(resource) = object_at(texture).resource; });
}
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t texture) {
  return api([&] { given(sampling) = object_at(texture).sampling; });
}
cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
  return api([&] { given(resource) = object_at(surface).resource; });
}

}  // extern "C"
}  // namespace lanewise::cudart
