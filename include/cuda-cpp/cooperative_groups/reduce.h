// Reductions over a tile or a coalesced group.
#pragma once

#include "scan.h"

#ifdef __CUDACC__
namespace cooperative_groups {

template <class Value, class Combine>
__device__ auto reduce(const coalesced_group& group, Value value, Combine&& combine)
    -> decltype(combine(value, value)) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

template <unsigned kSize, class Value, class Combine>
__device__ auto reduce(const thread_block_tile<kSize>&, Value value, Combine&& combine)
    -> decltype(combine(value, value)) {
  constexpr unsigned kLanes = kSize < 32 ? kSize : 32;
  decltype(combine(value, value)) total = value;
  __lanewise::unrolled<__builtin_ctz(kLanes)>(
      [&](int step) { total = combine(total, thread_block_tile<kLanes>::shfl_xor(total, kLanes / 2 >> step)); });
  if constexpr (kSize > 32) {
    __lanewise::among_warps<kSize>(
        total, [&](unsigned warp, decltype(total) theirs) { total = warp == 0 ? theirs : combine(total, theirs); });
  }
  return total;
}

template <class Group, class Target, class Value, class Combine>
__device__ void reduce_update_async(const Group& group, Target&& target, Value value, Combine&& combine) {
  const auto total = reduce(group, value, combine);
  if (group.thread_rank() == 0) combine.__update(target, total);
}

template <class Group, class Target, class Value, class Combine>
__device__ void reduce_store_async(const Group& group, Target&& target, Value value, Combine&& combine) {
  const auto total = reduce(group, value, combine);
  if (group.thread_rank() != 0) return;
  if constexpr (__is_pointer(__decay(Target))) {
    *target = total;
  } else {
    target.store(total);
  }
}

}  // namespace cooperative_groups
#endif
