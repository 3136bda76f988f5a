// How the threads of a cooperative group hand each other values of any type, and how a tile of several warps meets.
#pragma once

#include "all.h"

namespace __lanewise {

__device__ inline unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

template <class Value>
struct Words {
  unsigned at[(sizeof(Value) + 3) / 4];
};

/// Applies a shuffle to each 32 bits of a value.
template <class Value, class Shuffle>
__device__ Value by_words(Value value, Shuffle shuffle) {
  if constexpr (__is_arithmetic(Value) && sizeof(Value) == 4) {
    return __builtin_bit_cast(Value, shuffle(__builtin_bit_cast(unsigned, value)));
  } else {
    Words<Value> words = {};
    __builtin_memcpy(&words, __builtin_addressof(value), sizeof value);
    unrolled<sizeof words / 4>([&](int k) { words.at[k] = shuffle(words.at[k]); });
    __builtin_memcpy(__builtin_addressof(value), &words, sizeof value);
    return value;
  }
}

/// The count of warps that have ever arrived, for each tile of each size from 64 to 1024, in the order of a heap.
__device__ inline unsigned* warp_barriers() {
  __shared__ unsigned arrivals[32];
  return arrivals;
}

__LANEWISE_WEAK __device__ void prepare_warp_barriers() {
  __syncthreads();
  if (rank_in_block() < 32) warp_barriers()[rank_in_block()] = 0;
  __syncthreads();
}

__LANEWISE_WEAK __device__ void sync_warps(unsigned threads) {
  __syncwarp();
  if (lane() == 0) {
    unsigned* arrivals = warp_barriers() + (1024 + rank_in_block()) / threads;
    __threadfence_block();
    const unsigned goal = (atomicAdd(arrivals, 1) | (threads / 32 - 1)) + 1;
    while (int(atomicAdd(arrivals, 0) - goal) < 0) {
    }
    __threadfence_block();
  }
  __syncwarp();
}

/// Calls `visit` with the number of each warp of the tile, in order, and the value that its last lane has.
template <unsigned kThreads, class Value, class Visit>
__device__ void among_warps(Value value, Visit visit) {
  __shared__ Words<Value> posted[32];
  if (lane() == 31) __builtin_memcpy(&posted[rank_in_block() / 32], __builtin_addressof(value), sizeof value);
  sync_warps(kThreads);
  for (unsigned warp = 0; warp < kThreads / 32; ++warp) {
    __builtin_memcpy(__builtin_addressof(value), &posted[(rank_in_block() & -kThreads) / 32 + warp], sizeof value);
    visit(warp, value);
  }
  sync_warps(kThreads);
}

}  // namespace __lanewise
