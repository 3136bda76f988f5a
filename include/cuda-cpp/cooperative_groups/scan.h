// Scans over a tile or a coalesced group, and the operators that they and reductions take.
#pragma once

#include "../cooperative_groups.h"

#ifdef __CUDACC__
namespace cooperative_groups {

#define __LANEWISE_OPERATOR(name, fetch, formula)                           \
  template <class Value>                                                    \
  struct name {                                                             \
    __device__ Value operator()(Value x, Value y) const { return formula; } \
    template <class Atomic>                                                 \
    __device__ static Value __update(Atomic& atomic, Value value) {         \
      return atomic.fetch(value);                                           \
    }                                                                       \
  };
__LANEWISE_OPERATOR(plus, fetch_add, x + y)
__LANEWISE_OPERATOR(less, fetch_min, y < x ? y : x)
__LANEWISE_OPERATOR(greater, fetch_max, x < y ? y : x)
__LANEWISE_OPERATOR(bit_and, fetch_and, (x & y))
__LANEWISE_OPERATOR(bit_or, fetch_or, x | y)
__LANEWISE_OPERATOR(bit_xor, fetch_xor, x ^ y)
#undef __LANEWISE_OPERATOR

template <class Value, class Combine = plus<Value>>
__device__ Value inclusive_scan(const coalesced_group& group, Value value, Combine&& combine = {}) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const Value earlier = group.shfl_up(value, delta);
    if (group.thread_rank() >= delta) value = combine(earlier, value);
  }
  return value;
}

template <unsigned kSize, class Value, class Combine = plus<Value>>
__device__ Value inclusive_scan(const thread_block_tile<kSize>& group, Value value, Combine&& combine = {}) {
  using Lanes = thread_block_tile<(kSize < 32 ? kSize : 32)>;
  __lanewise::unrolled<__builtin_ctz(Lanes::size())>([&](int step) {
    const Value earlier = Lanes::shfl_up(value, 1U << step);
    if (Lanes::thread_rank() >= 1U << step) value = combine(earlier, value);
  });
  if constexpr (kSize > 32) {
    Value before = value;
    __lanewise::among_warps<kSize>(value, [&](unsigned warp, Value theirs) {
      if (warp < group.thread_rank() / 32) before = warp == 0 ? theirs : combine(before, theirs);
    });
    if (group.thread_rank() >= 32) value = combine(before, value);
  }
  return value;
}

template <class Value, class Combine = plus<Value>>
__device__ Value exclusive_scan(const coalesced_group& group, Value value, Combine&& combine = {}) {
  const Value earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? Value{} : earlier;
}

template <unsigned kSize, class Value, class Combine = plus<Value>>
__device__ Value exclusive_scan(const thread_block_tile<kSize>& group, Value value, Combine&& combine = {}) {
  value = inclusive_scan(group, value, combine);
  Value earlier = thread_block_tile<(kSize < 32 ? kSize : 32)>::shfl_up(value, 1);
  if constexpr (kSize > 32) {
    __lanewise::among_warps<kSize>(value, [&](unsigned warp, Value theirs) {
      if (group.thread_rank() == 32 * (warp + 1)) earlier = theirs;
    });
  }
  return group.thread_rank() == 0 ? Value{} : earlier;
}

// These start from what an atomic holds, and combine the group's total into it.
template <class Group, class Atomic, class Value, class Combine = plus<Value>>
__device__ Value inclusive_scan_update(const Group& group, Atomic&& atomic, Value value, Combine&& combine = {}) {
  value = inclusive_scan(group, value, combine);
  const unsigned last = group.size() - 1;
  return combine(group.shfl(group.thread_rank() == last ? combine.__update(atomic, value) : value, last), value);
}

template <class Group, class Atomic, class Value, class Combine = plus<Value>>
__device__ Value exclusive_scan_update(const Group& group, Atomic&& atomic, Value value, Combine&& combine = {}) {
  const Value before = exclusive_scan(group, value, combine);
  const unsigned rank = group.thread_rank(), last = group.size() - 1;
  const Value total = rank == 0 ? value : combine(before, value);
  const Value start = group.shfl(rank == last ? combine.__update(atomic, total) : total, last);
  return rank == 0 ? start : combine(start, before);
}

}  // namespace cooperative_groups
#endif
