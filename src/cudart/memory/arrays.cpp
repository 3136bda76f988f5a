#include "cudart/memory/arrays.h"

#include <algorithm>
#include <bit>

#include "cudart/device.h"
#include "cudart/graphs/capture.h"
#include "cudart/handles.h"
#include "cudart/memory/allocations.h"
#include "cudart/memory/copies.h"

namespace lanewise::cudart {
namespace {

using Mipmap = std::vector<cudaArray_t>;

auto& array_handles() {
  static auto& handles = Handles<cudaArray_t, TexelArray>::create("array");
  return handles;
}

auto& mipmap_handles() {
  static auto& handles = Handles<cudaMipmappedArray_t, Mipmap>::create("mipmapped array");
  return handles;
}

cudaArray_t create_array(const cudaChannelFormatDesc& format, cudaExtent declared, unsigned flags) {
  refuse_in_strict_capture();
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  const auto most = static_cast<size_t>(attribute(cudaDevAttrMaxTexture2DWidth));
  require(declared.width > 0 && std::max({declared.width, declared.height, declared.depth}) <= most,
          "an extent is 0 or too large");
  require(is_layered ? declared.depth > 0 : declared.height > 0 || declared.depth == 0,
          "the extent does not fit the flags");
  if ((flags & cudaArrayCubemap) != 0) {
    require(declared.width == declared.height && declared.depth > 0 &&
                (is_layered ? declared.depth % 6 == 0 : declared.depth == 6),
            "a cube map has six square faces");
  }
  const cudaExtent extent = {declared.width, std::max<size_t>(declared.height, 1), std::max<size_t>(declared.depth, 1)};
  const auto array = std::make_shared<TexelArray>(format, declared, flags, extent, texel_bytes_of(format));
  array->texels = allocate(array->slice_bytes() * extent.depth, Reachable::Kind::Internal, "a CUDA array");
  return array_handles().add(array);
}

/// The part of an array that starts at `position` and has `extent`, both with their x in bytes.
Pitched part_of_array(const TexelArray& array, cudaPos position, cudaExtent extent) {
  const auto fits = [](size_t first, size_t count, size_t size) { return first <= size && count <= size - first; };
  if (!fits(position.x, extent.width, array.row_bytes()) || !fits(position.y, extent.height, array.extent.height) ||
      !fits(position.z, extent.depth, array.extent.depth)) {
    throw Failure{cudaErrorInvalidValue, Mistake::OutOfBounds, "the copy reaches past the edge of the CUDA array"};
  }
  return {array.texels->data + position.x + position.y * array.row_bytes() + position.z * array.slice_bytes(),
          array.row_bytes(), array.slice_bytes()};
}

Pitched side_of_3d_copy(cudaArray_t handle, const cudaPitchedPtr& pointer, cudaPos position, cudaExtent extent) {
  require((handle == nullptr) != (pointer.ptr == nullptr), "each side must be either an array or a pointer");
  if (handle != nullptr) {
    const std::shared_ptr<TexelArray> array = array_at(handle);
    return part_of_array(*array, {position.x * array->texel_bytes, position.y, position.z}, extent);
  }
  const size_t slice_pitch = pointer.pitch * pointer.ysize;
  return {static_cast<std::byte*>(pointer.ptr) + position.x + position.y * pointer.pitch + position.z * slice_pitch,
          pointer.pitch, slice_pitch};
}

CopyWork rows_to_array(cudaArray_t target, cudaPos position, Pitched source, cudaExtent extent, cudaMemcpyKind kind) {
  return {part_of_array(*array_at(target), position, extent), source, extent, kind};
}

CopyWork rows_from_array(Pitched target, cudaArray_const_t source, cudaPos position, cudaExtent extent,
                         cudaMemcpyKind kind) {
  return {target, part_of_array(*array_at(source), position, extent), extent, kind};
}

/// Where a copy starts that runs on from row to row.
void* byte_of_array(cudaArray_const_t handle, size_t x_bytes, size_t y) {
  return const_cast<void*>(part_of_array(*array_at(handle), {x_bytes, y, 0}, {1, 1, 1}).first);
}

}  // namespace

int channels_of(const cudaChannelFormatDesc& format) {
  const int count = format.w != 0 ? 4 : format.y != 0 ? 2 : 1;
  const int bits = format.x, third = count == 4 ? bits : 0;
  const bool is_sized = bits == 32 || bits == 16 || (bits == 8 && format.f != cudaChannelFormatKindFloat);
  if (!is_sized || format.y != (count > 1 ? bits : 0) || format.z != third || format.w != third ||
      static_cast<unsigned>(format.f) >= cudaChannelFormatKindNone) {
    fail(cudaErrorInvalidChannelDescriptor, "a texel has 1, 2 or 4 equal channels of 8, 16 or 32 bits");
  }
  return count;
}

std::shared_ptr<TexelArray> array_at(cudaArray_const_t handle) {
  return array_handles()[const_cast<cudaArray_t>(handle)];
}

std::vector<std::shared_ptr<TexelArray>> levels_of(cudaMipmappedArray_const_t handle) {
  std::vector<std::shared_ptr<TexelArray>> levels;
  for (const auto mipmap = mipmap_handles()[const_cast<cudaMipmappedArray_t>(handle)]; cudaArray_t level : *mipmap)
    levels.push_back(array_at(level));
  return levels;
}

void reset_arrays() {
  mipmap_handles().clear();
  array_handles().clear();
}

CopyWork CopyWork::of(const cudaMemcpy3DParms& copy) {
  cudaExtent extent = copy.extent;
  if (cudaArray_t array = copy.dstArray != nullptr ? copy.dstArray : copy.srcArray)
    extent.width *= array_at(array)->texel_bytes;
  return {side_of_3d_copy(copy.dstArray, copy.dstPtr, copy.dstPos, extent),
          side_of_3d_copy(copy.srcArray, copy.srcPtr, copy.srcPos, extent), extent, copy.kind};
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return api([&] { given(array) = create_array(given(format), {width, height, 0}, flags); });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return api([&] { given(array) = create_array(given(format), extent, flags); });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api([&] {
    if (array == nullptr) return;
    refuse_in_strict_capture();
    synchronize_device();
    array_handles().take(array);
  });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmap, const cudaChannelFormatDesc* format,
                                     cudaExtent extent, unsigned count, unsigned flags) {
  return api([&] {
    const bool keeps_depth = (flags & (cudaArrayLayered | cudaArrayCubemap)) != 0;
    const size_t longest = std::max({extent.width, extent.height, keeps_depth ? 0 : extent.depth});
    const auto halved = [](size_t size) { return size > 1 ? size / 2 : size; };
    const auto levels = std::make_shared<Mipmap>();
    do {
      levels->push_back(create_array(given(format), extent, flags));
      extent = {halved(extent.width), halved(extent.height), keeps_depth ? extent.depth : halved(extent.depth)};
    } while (levels->size() < std::min<size_t>(count, std::bit_width(longest)));
    given(mipmap) = mipmap_handles().add(levels);
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t mipmap, unsigned level) {
  return api([&] {
    const std::shared_ptr<Mipmap> levels = mipmap_handles()[const_cast<cudaMipmappedArray_t>(mipmap)];
    require(level < levels->size(), "there are only ", levels->size(), " levels");
    given(array) = (*levels)[level];
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap) {
  return api([&] {
    if (mipmap == nullptr) return;
    refuse_in_strict_capture();
    synchronize_device();
    for (const auto levels = mipmap_handles().take(mipmap); cudaArray_t level : *levels) array_handles().take(level);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
  return api([&] {
    const std::shared_ptr<TexelArray> array = array_at(handle);
    if (format != nullptr) *format = array->format;
    if (extent != nullptr) *extent = array->declared;
    if (flags != nullptr) *flags = array->flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return api([&] { given(format) = array_at(array)->format; });
}

cudaError_t cudaMemcpyToArray(cudaArray_t target, size_t x_bytes, size_t y, const void* source, size_t bytes,
                              cudaMemcpyKind kind) {
  return api([&] { copy_now(CopyWork::of(byte_of_array(target, x_bytes, y), source, bytes, kind)); });
}
cudaError_t cudaMemcpyToArrayAsync(cudaArray_t target, size_t x_bytes, size_t y, const void* source, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { copy_async(CopyWork::of(byte_of_array(target, x_bytes, y), source, bytes, kind), stream); });
}
cudaError_t cudaMemcpyFromArray(void* target, cudaArray_const_t source, size_t x_bytes, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return api([&] { copy_now(CopyWork::of(target, byte_of_array(source, x_bytes, y), bytes, kind)); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t target, size_t x_bytes, size_t y, const void* source, size_t pitch,
                                size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  return api([&] { copy_now(rows_to_array(target, {x_bytes, y, 0}, {source, pitch}, {row_bytes, rows, 1}, kind)); });
}
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t target, size_t x_bytes, size_t y, const void* source, size_t pitch,
                                     size_t row_bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(
      [&] { copy_async(rows_to_array(target, {x_bytes, y, 0}, {source, pitch}, {row_bytes, rows, 1}, kind), stream); });
}
cudaError_t cudaMemcpy2DFromArray(void* target, size_t pitch, cudaArray_const_t source, size_t x_bytes, size_t y,
                                  size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  return api([&] { copy_now(rows_from_array({target, pitch}, source, {x_bytes, y, 0}, {row_bytes, rows, 1}, kind)); });
}
cudaError_t cudaMemcpy2DFromArrayAsync(void* target, size_t pitch, cudaArray_const_t source, size_t x_bytes, size_t y,
                                       size_t row_bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] {
    copy_async(rows_from_array({target, pitch}, source, {x_bytes, y, 0}, {row_bytes, rows, 1}, kind), stream);
  });
}

}  // extern "C"
}  // namespace lanewise::cudart
