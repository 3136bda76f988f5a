#include "runtime/kernel/tiling.h"

#include <algorithm>
#include <bit>
#include <span>

#include "support/text.h"

namespace lanewise::runtime {
namespace {

constexpr int64_t kUsualThreads = 256;
/// Below this many work-items, blocks of one warp keep more cores busy.
constexpr int64_t kSmallRange = 1 << 15;
/// Smaller groups leave most of a gang idle.
constexpr int64_t kSmallestUsefulGroup = 16;

[[noreturn, gnu::cold]] void refuse_range(const auto&... pieces) { throw LaunchError(cat(pieces...)); }

std::string to_text(const Range& range, const Sizes& sizes) {
  return range.dimensions == 1 ? cat(sizes[0]) : lanewise::to_string(std::span(sizes).first(range.dimensions));
}

/// Saturates.
int64_t product_of(const Sizes& sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) {
    if (__builtin_mul_overflow(product, size, &product)) product = INT64_MAX;
  }
  return product;
}

void check(const Range& range) {
  for (int dimension = 0; dimension < range.dimensions; ++dimension) {
    if (range.global[dimension] < 0)
      refuse_range("a global size cannot be negative, got ", to_text(range, range.global));
    if (!range.local) continue;
    const int64_t local = (*range.local)[dimension];
    if (local < 1) refuse_range("a local size must be positive, got ", to_text(range, *range.local));
    if (range.global[dimension] % local == 0) continue;
    refuse_range(
        "the local size ", to_text(range, *range.local), " does not divide the global size ",
        to_text(range, range.global), range.dimensions > 1 ? cat(" in dimension ", dimension) : "",
        "\nhelp: the global size counts work-items, not groups: round it up to a multiple of the local size, or "
        "leave the local size out");
  }
  if (range.local && product_of(*range.local) > kMaxBlockThreads) {
    refuse_range("a work-group can have at most ", kMaxBlockThreads, " work-items, but the local size is ",
                 to_text(range, *range.local));
  }
}

/// The smallest power of two that covers `size`, up to `limit`.
int64_t covering(int64_t size, int64_t limit) {
  const auto most = std::bit_floor(static_cast<uint64_t>(limit));
  return static_cast<int64_t>(std::bit_ceil(std::min(static_cast<uint64_t>(size), most)));
}

/// Rows of a warp, stacked where there are other dimensions. Few shapes come out, since each is compiled for.
Sizes full_block(const Range& range) {
  const int64_t threads = product_of(range.global) < kSmallRange ? kWarpSize : kUsualThreads;
  const int last = range.dimensions - 1;
  Sizes block = {1, 1, 1};
  const int64_t row = std::clamp<int64_t>(range.global[last], 1, kWarpSize);
  int64_t rows = 1;
  for (int dimension = last; dimension-- > 0;) {
    const int64_t limit = std::min(threads / row / rows, kMaxBlock[last - dimension]);
    rows *= block[dimension] = covering(range.global[dimension], limit);
  }
  block[last] = row < kWarpSize && rows > 1 ? row : threads / rows;
  return block;
}

/// Whole warps if there is such a divisor.
int64_t best_divisor(int64_t size, int64_t limit) {
  for (const int64_t step : {kWarpSize, 1}) {
    for (int64_t divisor = std::min(size, limit) / step * step; divisor > 0; divisor -= step) {
      if (size % divisor == 0) return divisor;
    }
  }
  return 1;
}

Dim3 to_dim3(const Sizes& sizes) {
  return {static_cast<uint32_t>(sizes[0]), static_cast<uint32_t>(sizes[1]), static_cast<uint32_t>(sizes[2])};
}

}  // namespace

Tiling tile(const Range& range, ir::IndexSpace::Item item) {
  check(range);
  // An empty range is one block, all of whose threads fail the guard.
  const bool is_empty = product_of(range.global) == 0;
  ir::IndexSpace space{range.dimensions, item, !range.local || is_empty};
  const Sizes threads = range.local && !is_empty ? *range.local : full_block(range);
  Sizes blocks = {1, 1, 1}, grid = blocks, block = blocks;
  for (int dimension = 0; dimension < range.dimensions; ++dimension) {
    const int axis = space.axis_of(dimension);
    grid[axis] = blocks[dimension] = is_empty ? 1 : (range.global[dimension] - 1) / threads[dimension] + 1;
    block[axis] = threads[dimension];
    space.is_folded |= grid[axis] > kMaxGrid[axis] || block[axis] > kMaxBlock[axis];
  }
  if (space.is_folded) {
    grid = {product_of(blocks), 1, 1};
    block = {block[0], block[1] * block[2], 1};
    if (grid[0] > kMaxGrid[0]) {
      refuse_range("the global size ", to_text(range, range.global), " needs more than ", kMaxGrid[0], " groups of ",
                   to_text(range, threads), " work-items");
    }
  }
  return {space, {to_dim3(grid), to_dim3(block)}, {range.global, blocks, threads}};
}

void Tiling::add_hidden_argument(Arguments& arguments) const {
  for (const Sizes& part : std::span(sizes).first(space.is_folded ? 3 : space.is_guarded ? 1 : 0)) {
    for (int dimension = 0; dimension < space.dimensions; ++dimension) arguments.add(Number::of(part[dimension]));
  }
}

std::optional<Sizes> choose_local_size(const Range& range, bool needs_own_blocks) {
  const int64_t total = product_of(range.global);
  if (total == 0) return std::nullopt;
  // Programs that leave the choice open and use a barrier count on a small range being one group.
  if (total <= kMaxBlockThreads) return range.global;
  Sizes local = {1, 1, 1};
  for (int dimension = range.dimensions; dimension-- > 0;) {
    local[dimension] = best_divisor(range.global[dimension], kUsualThreads / product_of(local));
  }
  if (product_of(local) < kSmallestUsefulGroup && !needs_own_blocks) return std::nullopt;
  return local;
}

}  // namespace lanewise::runtime
