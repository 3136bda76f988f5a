// Cooperative groups: the grid, a block, its tiles, and the lanes of a warp that run together.
#pragma once
#define _COOPERATIVE_GROUPS_H_

#ifdef __CUDACC__
#include "cuda_runtime.h"
#include "lanewise_device/group_exchange.h"

namespace cooperative_groups {

/// Any group. The others derive from it, and know more about themselves at compile time.
class thread_group {
 public:
  __device__ void sync() const {
    if (kind_ == Kind::Grid) {
      __lanewise_op<void>("grid_sync");
    } else if (kind_ == Kind::Block) {
      __syncthreads();
    } else if (kind_ == Kind::Warps) {
      __lanewise::sync_warps(size_);
    } else {
      __syncwarp(mask_);
    }
  }
  __device__ unsigned long long thread_rank() const { return rank_; }
  __device__ unsigned long long num_threads() const { return size_; }
  __device__ unsigned long long size() const { return size_; }

 protected:
  enum class Kind { Grid, Block, Warps, Lanes };
  __device__ thread_group(Kind kind, unsigned long long rank, unsigned long long size, unsigned mask = ~0U)
      : kind_(kind), mask_(mask), rank_(rank), size_(size) {}

  Kind kind_;
  unsigned mask_;
  unsigned long long rank_, size_;

  friend class coalesced_group;
};

class thread_block : public thread_group {
 public:
  struct arrival_token {};

  __device__ thread_block() : thread_group(Kind::Block, thread_rank(), num_threads()) {}
  __device__ static void sync() { __syncthreads(); }
  __device__ static arrival_token barrier_arrive() { return {}; }
  __device__ static void barrier_wait(arrival_token&&) { sync(); }
  __device__ static unsigned thread_rank() { return __lanewise::rank_in_block(); }
  __device__ static unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  __device__ static unsigned size() { return num_threads(); }
  __device__ static dim3 group_index() { return blockIdx; }
  __device__ static dim3 thread_index() { return threadIdx; }
  __device__ static dim3 dim_threads() { return blockDim; }
  __device__ static dim3 group_dim() { return blockDim; }
};

class grid_group : public thread_group {
 public:
  struct arrival_token {};

  __device__ grid_group() : thread_group(Kind::Grid, thread_rank(), num_threads()) {}
  __device__ static bool is_valid() { return true; }
  __device__ static void sync() { __lanewise_op<void>("grid_sync"); }
  __device__ static arrival_token barrier_arrive() { return {}; }
  __device__ static void barrier_wait(arrival_token&&) { sync(); }
  __device__ static unsigned long long block_rank() {
    return ((0ULL + blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  __device__ static unsigned long long num_blocks() { return (0ULL + gridDim.x) * gridDim.y * gridDim.z; }
  __device__ static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  __device__ static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  __device__ static unsigned long long size() { return num_threads(); }
  __device__ static dim3 block_index() { return blockIdx; }
  __device__ static dim3 dim_blocks() { return gridDim; }
  __device__ static dim3 group_dim() { return gridDim; }
  __device__ static dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }
  __device__ static dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
};

/// Any lanes of one warp.
class coalesced_group : public thread_group {
 public:
  __device__ explicit coalesced_group(unsigned mask, unsigned meta_rank = 0, unsigned meta_size = 1)
      : thread_group(Kind::Lanes, __popc(mask & ((1U << __lanewise::lane()) - 1)), __popc(mask), mask),
        meta_rank_(meta_rank),
        meta_size_(meta_size) {}

  __device__ void sync() const { __syncwarp(mask_); }
  __device__ unsigned thread_rank() const { return rank_; }
  __device__ unsigned num_threads() const { return size_; }
  __device__ unsigned size() const { return size_; }
  __device__ unsigned meta_group_rank() const { return meta_rank_; }
  __device__ unsigned meta_group_size() const { return meta_size_; }

  template <class Value>
  __device__ Value shfl(Value value, unsigned source) const {
    const int lane = __lanewise::nth_set_bit(mask_, source < size() ? source : source % size());
    return __lanewise::by_words(value, [&](unsigned word) { return __shfl_sync(mask_, word, lane); });
  }
  template <class Value>
  __device__ Value shfl_up(Value value, unsigned delta) const {
    return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
  }
  template <class Value>
  __device__ Value shfl_down(Value value, unsigned delta) const {
    return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
  }
  __device__ int any(int vote) const { return __any_sync(mask_, vote); }
  __device__ int all(int vote) const { return __all_sync(mask_, vote); }
  __device__ unsigned ballot(int vote) const { return by_rank(__ballot_sync(mask_, vote)); }
  template <class Value>
  __device__ unsigned match_any(Value value) const {
    return by_rank(__match_any_sync(mask_, value));
  }
  template <class Value>
  __device__ unsigned match_all(Value value, int& all_equal) const {
    return by_rank(__match_all_sync(mask_, value, &all_equal));
  }

  __device__ unsigned __mask() const { return mask_; }

  /// The tile of at most 32 threads that this thread falls in.
  __device__ static coalesced_group __tile(const thread_group& parent, unsigned threads) {
    if (threads == 0 || threads > 32 || (threads & (threads - 1)) != 0) {
      __lanewise_raise(719, "the size of a tile must be 1, 2, 4, 8, 16 or 32");
    }
    const unsigned rank = parent.rank_, first = rank % 32 & -threads;
    const unsigned left = parent.size_ - (rank - rank % 32);
    const unsigned lanes = parent.kind_ == Kind::Lanes ? parent.mask_ : left < 32 ? (1U << left) - 1 : ~0U;
    const unsigned long long span =
        (1ULL << __lanewise::nth_set_bit(lanes, first + threads)) - (1ULL << __lanewise::nth_set_bit(lanes, first));
    return coalesced_group(lanes & span, rank / threads, (parent.size_ + threads - 1) / threads);
  }

 private:
  /// From a bit for each lane to one for each rank.
  __device__ unsigned by_rank(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned left = mask_, bit = 1; left != 0; left &= left - 1, bit *= 2)
      ranks |= (lanes & left & -left) != 0 ? bit : 0;
    return ranks;
  }

  unsigned meta_rank_, meta_size_;
};

template <unsigned kSize, class Parent = void>
class thread_block_tile;

/// `kSize` neighbours in a block, which may be several warps.
template <unsigned kSize>
class thread_block_tile<kSize, void> : public thread_group {
  static_assert(kSize != 0 && kSize <= 1024 && (kSize & (kSize - 1)) == 0, "the size of a tile is a power of two");
  static constexpr unsigned kLanes = kSize < 32 ? kSize : 32;

 public:
  __device__ thread_block_tile(unsigned parent_rank, unsigned parent_size)
      : thread_group(kSize > 32 ? Kind::Warps : Kind::Lanes, thread_rank(), kSize, __mask()),
        meta_rank_(parent_rank / kSize),
        meta_size_((parent_size + kSize - 1) / kSize) {}

  __device__ static void sync() {
    if constexpr (kSize > 32) __lanewise::sync_warps(kSize);
    if constexpr (kSize > 1 && kSize <= 32) __syncwarp(__mask());
  }
  __device__ static unsigned thread_rank() {
    return (kSize > 32 ? __lanewise::rank_in_block() : __lanewise::lane()) % kSize;
  }
  __device__ static constexpr unsigned num_threads() { return kSize; }
  __device__ static constexpr unsigned size() { return kSize; }
  __device__ unsigned meta_group_rank() const { return meta_rank_; }
  __device__ unsigned meta_group_size() const { return meta_size_; }

  template <class Value>
  __device__ static Value shfl(Value value, int source) {
    value = __lanewise::by_words(value, [&](unsigned word) { return __shfl_sync(__mask(), word, source, kLanes); });
    if constexpr (kSize > 32) {
      const Value own = value;
      __lanewise::among_warps<kSize>(own, [&](unsigned warp, Value theirs) {
        if (warp == source % kSize / 32) value = theirs;
      });
    }
    return value;
  }
#define __LANEWISE_SHUFFLE(name)                                                                                  \
  template <class Value>                                                                                          \
  __device__ static Value name(Value value, unsigned selector) {                                                  \
    static_assert(kSize <= 32, #name " needs a tile of at most 32 threads");                                      \
    return __lanewise::by_words(value,                                                                            \
                                [&](unsigned word) { return __##name##_sync(__mask(), word, selector, kSize); }); \
  }
  __LANEWISE_SHUFFLE(shfl_up)
  __LANEWISE_SHUFFLE(shfl_down)
  __LANEWISE_SHUFFLE(shfl_xor)
#undef __LANEWISE_SHUFFLE

  __device__ static int any(int vote) {
    int found = __any_sync(__mask(), vote);
    if constexpr (kSize > 32) __lanewise::among_warps<kSize>(found, [&](unsigned, int theirs) { found |= theirs; });
    return found;
  }
  __device__ static int all(int vote) { return !any(!vote); }
  __device__ static unsigned ballot(int vote) { return by_rank(__ballot_sync(__mask(), vote)); }
  template <class Value>
  __device__ static unsigned match_any(Value value) {
    return by_rank(__match_any_sync(__mask(), value));
  }
  template <class Value>
  __device__ static unsigned match_all(Value value, int& all_equal) {
    return by_rank(__match_all_sync(__mask(), value, &all_equal));
  }

  __device__ operator coalesced_group() const { return coalesced_group(__mask(), meta_rank_, meta_size_); }
  __device__ static unsigned __mask() {
    return kSize >= 32 ? ~0U : ~0U >> (32 - kLanes) << (__lanewise::lane() & -kSize);
  }

 private:
  __device__ static unsigned by_rank(unsigned lanes) {
    static_assert(kSize <= 32, "this needs a tile of at most 32 threads");
    return kSize == 32 ? lanes : lanes >> (__lanewise::lane() & -kSize);
  }

  unsigned meta_rank_, meta_size_;
};

template <unsigned kSize, class Parent>
class thread_block_tile : public thread_block_tile<kSize, void> {
 public:
  using thread_block_tile<kSize, void>::thread_block_tile;
  __device__ static unsigned meta_group_rank() { return Parent::thread_rank() / kSize; }
  __device__ static unsigned meta_group_size() { return (Parent::size() + kSize - 1) / kSize; }
};

/// Older GPUs need this memory for large tiles. Here they have their own.
template <unsigned kMostThreads = 1024>
struct block_tile_memory {};

__device__ inline thread_block this_thread_block() { return {}; }
template <unsigned kMostThreads>
__device__ thread_block this_thread_block(block_tile_memory<kMostThreads>&) {
  return {};
}
__device__ inline grid_group this_grid() { return {}; }
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
__device__ inline thread_block_tile<1> this_thread() { return {thread_block::thread_rank(), thread_block::size()}; }

template <unsigned kSize, class Parent>
__device__ thread_block_tile<kSize, Parent> tiled_partition(const Parent& parent) {
  if constexpr (kSize > 32 && __is_same(Parent, thread_block)) __lanewise::prepare_warp_barriers();
  return {unsigned(parent.thread_rank()), unsigned(parent.size())};
}
__device__ inline coalesced_group tiled_partition(const thread_group& parent, unsigned threads) {
  return coalesced_group::__tile(parent, threads);
}

template <class Group, class Label>
__device__ coalesced_group labeled_partition(const Group& parent, Label label) {
  const unsigned mask = __match_any_sync(parent.__mask(), (unsigned long long)label), first = mask & -mask;
  const unsigned leaders = __ballot_sync(parent.__mask(), first == 1U << __lanewise::lane());
  return coalesced_group(mask, __popc(leaders & (first - 1)), __popc(leaders));
}
template <class Group>
__device__ coalesced_group binary_partition(const Group& parent, bool side) {
  const unsigned ayes = __ballot_sync(parent.__mask(), side), noes = __ballot_sync(parent.__mask(), !side);
  const bool is_split = ayes != 0 && noes != 0;
  return coalesced_group(side ? ayes : noes, is_split && side, 1 + is_split);
}

template <class Group>
__device__ void sync(const Group& group) {
  group.sync();
}
template <class Group>
__device__ void synchronize(const Group& group) {
  group.sync();
}
template <class Group>
__device__ auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group>
__device__ auto group_size(const Group& group) -> decltype(group.size()) {
  return group.size();
}

template <class Group, class Function, class... Arguments>
__device__ void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
__device__ auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments)
    -> __decay(decltype(function(static_cast<Arguments&&>(arguments)...))) {
  __decay(decltype(function(static_cast<Arguments&&>(arguments)...))) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

}  // namespace cooperative_groups
#endif
