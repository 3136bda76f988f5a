// CUDA's arrays, which hold the texels of textures and surfaces. Here they are plain rows, with no gaps.
#pragma once

#include <memory>
#include <vector>

#include "cudart/api.h"
#include "runtime/memory/reachable.h"

namespace lanewise::cudart {

struct TexelArray {
  cudaChannelFormatDesc format;
  cudaExtent declared;  ///< With zeros for the axes that it lacks.
  unsigned flags;
  cudaExtent extent;
  size_t texel_bytes;
  std::shared_ptr<runtime::Reachable> texels;

  size_t row_bytes() const { return extent.width * texel_bytes; }
  size_t slice_bytes() const { return row_bytes() * extent.height; }
};

/// Fails unless the format is valid.
int channels_of(const cudaChannelFormatDesc& format);
inline size_t texel_bytes_of(const cudaChannelFormatDesc& format) {
  return static_cast<size_t>(channels_of(format)) * format.x / 8;
}

std::shared_ptr<TexelArray> array_at(cudaArray_const_t handle);
std::vector<std::shared_ptr<TexelArray>> levels_of(cudaMipmappedArray_const_t handle);

void reset_arrays();
void reset_textures();

}  // namespace lanewise::cudart
