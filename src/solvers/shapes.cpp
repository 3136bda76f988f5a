#include "solvers/shapes.h"

#include <algorithm>
#include <bit>

namespace lanewise::solvers {
namespace {

// As in python/lanewise/solvers/_device.py.
constexpr int64_t kMaxThreads = 256;
constexpr int64_t kRowsAtOnce = 4;
constexpr int64_t kFolders = 16;

/// One gang, so that a block passes over its memory once.
constexpr int64_t kCpuThreads = 8;

struct Limits {
  /// The most blocks. Each block of the next kernel adds up a number from each of them.
  int64_t vector_blocks, sparse_blocks, dense_blocks;
  int64_t single_block;    ///< Up to this many elements, a launch saved is worth more than a second block.
  int64_t block_elements;  ///< The least work that is worth a block.
};
constexpr Limits kCpuLimits = {256, 256, 256, 4096, 4096}, kGpuLimits = {512, 1024, 4096, 2048, 256};

bool is_cpu(Device device) { return device.info().type == "cpu"; }
const Limits& limits_of(Device device) { return is_cpu(device) ? kCpuLimits : kGpuLimits; }

/// Rounded up, and at least one.
int64_t parts(int64_t total, int64_t each) { return std::max<int64_t>(total - 1, 0) / each + 1; }

int64_t power_of_two_within(int64_t count, int64_t least, int64_t most) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::clamp(count, least, most))));
}

ProductShape product_shape(Device device, int64_t rows, int64_t row_length, int64_t most_blocks, int64_t rows_at_once,
                           LaunchShape::Sizes threads) {
  const int64_t worthwhile = limits_of(device).block_elements / std::max<int64_t>(row_length, 1);
  const int64_t block_rows = parts(std::max(parts(rows, most_blocks), worthwhile), rows_at_once) * rows_at_once;
  return {{parts(rows, block_rows), threads}, block_rows};
}

}  // namespace

LaunchShape vector_shape(Device device, int64_t size) {
  const Limits& limits = limits_of(device);
  const int64_t blocks = size <= limits.single_block ? 1 : parts(size, limits.block_elements);
  return {std::min(blocks, limits.vector_blocks), is_cpu(device) ? kCpuThreads : kMaxThreads};
}

ProductShape dense_shape(Device device, int64_t rows, int64_t columns) {
  const int64_t threads =
      is_cpu(device) ? kCpuThreads : power_of_two_within(columns, kFolders * kRowsAtOnce, kMaxThreads);
  return product_shape(device, rows, columns, limits_of(device).dense_blocks, kRowsAtOnce, threads);
}

ProductShape sparse_shape(Device device, int64_t rows, int64_t entries) {
  const int64_t row_length = parts(entries, std::max<int64_t>(rows, 1));
  const int64_t most_blocks = limits_of(device).sparse_blocks;
  // A CPU gathers no faster with vectors.
  if (is_cpu(device)) return product_shape(device, rows, row_length, most_blocks, 1, 1);
  // Threads share a row only if each gets enough of it to pay for adding up their sums.
  constexpr int64_t kEntriesForEachThread = 4;
  const int64_t lanes = power_of_two_within(row_length / kEntriesForEachThread, 1, kWarpSize);
  return product_shape(device, rows, row_length, most_blocks, kMaxThreads / lanes, {lanes, kMaxThreads / lanes});
}

Split::Split(const ProductShape& shape, int64_t total_rows, int ranks) {
  for (int64_t rank = 0; rank <= ranks; ++rank) {
    blocks.push_back((shape.launch.grid.x * rank + ranks - 1) / ranks);
    rows.push_back(std::min(blocks.back() * shape.block_rows, total_rows));
  }
}

}  // namespace lanewise::solvers
