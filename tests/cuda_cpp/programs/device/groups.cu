// Cooperative groups: tiles of every size, partitions, reductions, scans, shared copies and the grid.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_pipeline.h>

#include "table.h"

namespace cg = cooperative_groups;
constexpr int n = 128;

struct Odd {
  double real;
  short tag;
};

__device__ unsigned sum_through(cg::thread_group group, unsigned* room, unsigned value) {
  room[group.thread_rank()] = value;
  group.sync();
  unsigned sum = 0;
  for (unsigned k = 0; k < group.size(); ++k) sum += room[k];
  cg::sync(group);
  return sum;
}

#define COLLECTIVES(ROW, group)                                                                                \
  ROW(group.thread_rank()) ROW(group.size()) ROW(group.shfl(x, 1)) ROW(group.any(i == 70)) ROW(group.all(i != 3)) \
  ROW(cg::reduce(group, x, cg::plus<unsigned>())) ROW(cg::reduce(group, double(x), cg::greater<double>()))     \
  ROW(cg::inclusive_scan(group, x)) ROW(cg::exclusive_scan(group, x))
#define TILES(ROW)                                                                                             \
  ROW(block.thread_rank()) COLLECTIVES(ROW, warp) COLLECTIVES(ROW, eight) COLLECTIVES(ROW, third)              \
  ROW(warp.meta_group_rank()) ROW(eight.meta_group_rank()) ROW(eight.meta_group_size()) ROW(eight.ballot(x & 1)) \
  ROW(eight.shfl_down(Odd{1.0 * x, short(i)}, 3).tag) ROW(eight.shfl_xor(x, 5)) ROW(eight.match_any(x % 3))    \
  ROW(third.ballot(x & 1)) ROW(third.shfl_up(x, 2)) ROW(cg::binary_partition(warp, x & 1).size())              \
  ROW(sum_through(block, room, x)) ROW(sum_through(cg::tiled_partition(block, 16), room + i / 16 * 16, x))     \
  ROW(cg::invoke_one_broadcast(eight, [] { return 7; }))
#define LARGE(ROW) COLLECTIVES(ROW, pair) ROW(pair.meta_group_rank()) ROW(pair.shfl(x, 45))

__global__ void tiles(unsigned long long* out) {
  __shared__ unsigned room[n];
  const cg::thread_block block = cg::this_thread_block();
  const int i = block.thread_rank();
  const unsigned x = mixed(i);
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto eight = cg::tiled_partition<8>(warp);
  const cg::coalesced_group third = cg::labeled_partition(warp, i % 3);
  TILES(STORE_ROW)
}

__global__ void large_tiles(unsigned long long* out) {
  const int i = threadIdx.x;
  const unsigned x = mixed(i);
  const auto pair = cg::tiled_partition<64>(cg::this_thread_block());
  LARGE(STORE_ROW)
}

__global__ void whole_grid(int* data, int* count) {
  __shared__ int copied[n], piped[n];
  const cg::grid_group grid = cg::this_grid();
  const cg::thread_block block = cg::this_thread_block();
  data[grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  const int* theirs = data + (grid.block_rank() + 1) % grid.num_blocks() * n;
  cg::memcpy_async(block, copied, theirs, sizeof copied);
  cg::wait(block);
  __pipeline_memcpy_async(piped + threadIdx.x, theirs + threadIdx.x, sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  grid.sync();
  data[grid.thread_rank()] = 1000 * copied[n - 1 - threadIdx.x] + piped[threadIdx.x];
  if (threadIdx.x % 3 == 0) {
    const cg::coalesced_group active = cg::coalesced_threads();
    if (active.thread_rank() == 0) atomicAdd(count, active.size());
  }
}

int main() {
  unsigned long long* out = managed<unsigned long long>(100 * n);
  tiles<<<1, dim3(8, 4, 4)>>>(out);
  finish();
  TILES(PRINT_ROW)
  large_tiles<<<1, n>>>(out);
  finish();
  LARGE(PRINT_ROW)

  int *data = managed<int>(3 * n), *count = managed<int>(1);
  void* arguments[] = {&data, &count};
  cudaLaunchCooperativeKernel((void*)whole_grid, 3, n, arguments, 0, nullptr);
  finish();
  printf("%d %d %d\n", data[0], data[3 * n - 1], *count);
}
