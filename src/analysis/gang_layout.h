// How the threads of a block are dealt into gangs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/assumptions.h"
#include "ir/module.h"

namespace lanewise::analysis {

struct GangLayout {
  enum class Kind : uint32_t {
    Rows,    ///< A gang is a run of threads along `axis`. The last gang of a row may be partly empty.
    Fused,   ///< Likewise, but a row runs on through neighbouring blocks, which the kernel cannot tell apart.
    Linear,  ///< A gang is a run of threads in CUDA's order, across rows: with a width of 32, a warp.
  };
  Kind kind = Kind::Rows;
  int32_t width = 1;
  int32_t axis = 0;
  int32_t bool_bits = 32;  ///< Of each lane of a vector of bools, on a processor without mask registers.
  bool refills = false;    ///< One gang runs a whole fused row, and its lanes take threads as they fall idle.

  /// The layout whose gangs are warps.
  static GangLayout of_warps(std::optional<Dim3> block) {
    const bool rows_are_warps = block && (block->x % kWarpSize == 0 || block->x == block->count());
    return {rows_are_warps ? Kind::Rows : Kind::Linear, kWarpSize};
  }

  /// The axis along which one row follows another.
  int across() const { return axis == 0 ? 1 : 0; }

  /// The gangs in one block, or in a run of `blocks` fused ones.
  uint64_t gangs_in(Dim3 block, uint64_t blocks = 1) const {
    if (kind == Kind::Linear) return (block.count() + width - 1) / width;
    return block.count() / block[axis] * ((blocks * block[axis] + width - 1) / width);
  }
};

/// The layouts that `module` can take, with those that compile sooner first and a single lane last. A `width` other
/// than 0 is kept, unless the kernel has warp operations.
std::vector<GangLayout> gang_layouts(const ir::Module& module, const ir::Assumptions& assumptions, int vector_bits,
                                     int width);

}  // namespace lanewise::analysis
