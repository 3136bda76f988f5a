// The 2D block loads and stores of Intel's Xe GPUs, as SPV_INTEL_2d_block_io offers them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/text.h"

namespace lanewise::layout {

inline constexpr int kSubGroupSize = 16;

struct BlockCopy {
  enum class Kind : uint8_t { Load, TransposedLoad, PackedLoad, Store };

  Kind kind;
  int bits;
  int rows, width;  ///< Of one block.
  int blocks = 1;   ///< Side by side.

  int columns() const { return width * blocks; }
  int values_per_block() const { return (rows * width + kSubGroupSize - 1) / kSubGroupSize; }

  /// sycl-tla's, such as "XE_2D_U16x32x32_LD_V". "TF32" tells two blocks of 8 columns from one of 16.
  std::string name() const {
    constexpr const char* kEndings[] = {"_LD_N", "_LD_T", "_LD_V", "_ST_N"};
    return cat("XE_2D_", bits == 32 && blocks == 2 ? "TF" : "U", bits, 'x', rows, 'x', columns(),
               kEndings[static_cast<int>(kind)]);
  }
};

/// Of two with the same shape, the one with fewer blocks comes first.
inline std::vector<BlockCopy> block_copies() {
  using enum BlockCopy::Kind;
  std::vector<BlockCopy> copies;
  for (const int bits : {8, 16, 32}) {
    const int width = 256 / bits;
    for (int rows = 1; rows <= 32; rows *= 2) {
      copies.push_back({Load, bits, rows, width});
      if (bits == 32) copies.push_back({Load, bits, rows, kSubGroupSize});
      copies.push_back({Load, bits, rows, width, 2});
      if (bits == 32 && rows >= 16) copies.push_back({TransposedLoad, bits, rows, width});
      if (bits < 32 && rows >= width) {
        for (int blocks = 1; blocks * bits <= 32; blocks *= 2)
          copies.push_back({PackedLoad, bits, rows, kSubGroupSize, blocks});
      }
      if (rows <= 8) copies.push_back({Store, bits, rows, width});
      if (rows <= 8 && width != kSubGroupSize) copies.push_back({Store, bits, rows, kSubGroupSize});
    }
  }
  return copies;
}

}  // namespace lanewise::layout
