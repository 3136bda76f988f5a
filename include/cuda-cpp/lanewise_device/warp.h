// Votes, shuffles, matches and reductions among the lanes of a warp.
#pragma once

#include "primitives.h"

__device__ inline void __syncwarp(unsigned mask = ~0U) { __lanewise_op<void>("syncwarp", mask); }
__device__ inline unsigned __activemask() { return __lanewise_op<unsigned>("activemask"); }
__device__ inline unsigned __ballot_sync(unsigned mask, int vote) {
  return __lanewise_op<unsigned>("ballot_sync", mask, vote != 0);
}
__device__ inline int __any_sync(unsigned mask, int vote) { return __lanewise_op<bool>("any_sync", mask, vote != 0); }
__device__ inline int __all_sync(unsigned mask, int vote) { return __lanewise_op<bool>("all_sync", mask, vote != 0); }
__device__ inline int __uni_sync(unsigned mask, int vote) { return __lanewise_op<bool>("eq_sync", mask, vote != 0); }

namespace __lanewise {

// The IR's shuffles span the warp. These give the lane or distance that keeps one within a segment of `width` lanes.
__device__ inline int lane_within(int source, int width) {
  return width == 32 ? source : (lane() & -width) | (source & (width - 1));
}
__device__ inline int distance_up(unsigned delta, int width) {
  return width == 32 || (lane() & (width - 1)) >= (delta & 31) ? delta : 0;
}
__device__ inline int distance_down(unsigned delta, int width) {
  return width == 32 || (lane() & (width - 1)) + (delta & 31) < unsigned(width) ? delta : 0;
}
/// A lane may read from an earlier segment, but not from a later one.
__device__ inline int flips_within(int flips, int width) {
  return width == 32 || (flips & 31) < width || (lane() ^ (flips & 31)) < lane() ? flips : 0;
}

template <class Word, class Combine>
__device__ Word reduce_lanes(unsigned mask, Word value, Combine combine) {
  unsigned left = __ballot_sync(mask, 1);
  if (left == ~0U) {
    unrolled<5>(
        [&](int step) { value = combine(value, __lanewise_op<Word>("shfl_xor_sync", mask, value, 1 << step)); });
    return value;
  }
  const auto take = [&] {
    const int source = __lanewise_op<unsigned>("ffs", left) - 1;
    left &= left - 1;
    return __lanewise_op<Word>("shfl_sync", mask, value, source);
  };
  Word total = take();
  while (left != 0) total = combine(total, take());
  return total;
}

}  // namespace __lanewise

#define __LANEWISE_SHUFFLE(name, type, selector_type, limit)                                                    \
  __LANEWISE_WEAK __device__ type __##name(unsigned mask, type value, selector_type selector, int width = 32) { \
    return __lanewise_op<type>(#name, mask, value, __lanewise::limit(selector, width));                         \
  }
#define __LANEWISE_EXCHANGES(type, word)                                                                     \
  __LANEWISE_SHUFFLE(shfl_sync, type, int, lane_within)                                                      \
  __LANEWISE_SHUFFLE(shfl_up_sync, type, unsigned, distance_up)                                              \
  __LANEWISE_SHUFFLE(shfl_down_sync, type, unsigned, distance_down)                                          \
  __LANEWISE_SHUFFLE(shfl_xor_sync, type, int, flips_within)                                                 \
  __LANEWISE_WEAK __device__ unsigned __match_any_sync(unsigned mask, type value) {                          \
    return __lanewise_op<unsigned>("match_any_sync", mask, __builtin_bit_cast(word, value));                 \
  }                                                                                                          \
  __LANEWISE_WEAK __device__ unsigned __match_all_sync(unsigned mask, type value, int* all_equal) {          \
    const unsigned equal = __lanewise_op<unsigned>("match_all_sync", mask, __builtin_bit_cast(word, value)); \
    *all_equal = equal != 0;                                                                                 \
    return equal;                                                                                            \
  }
__LANEWISE_EXCHANGES(int, int)
__LANEWISE_EXCHANGES(unsigned, int)
__LANEWISE_EXCHANGES(float, int)
__LANEWISE_EXCHANGES(long, long)
__LANEWISE_EXCHANGES(unsigned long, long)
__LANEWISE_EXCHANGES(long long, long)
__LANEWISE_EXCHANGES(unsigned long long, long)
__LANEWISE_EXCHANGES(double, long)
#undef __LANEWISE_EXCHANGES
#undef __LANEWISE_SHUFFLE

#define __LANEWISE_REDUCE(op, type)                                                                              \
  __LANEWISE_WEAK __device__ type __reduce_##op##_sync(unsigned mask, type value) {                              \
    return __lanewise::reduce_lanes(mask, value, [](type a, type b) { return __lanewise_op<type>(#op, a, b); }); \
  }
__LANEWISE_REDUCE(add, int)
__LANEWISE_REDUCE(min, int)
__LANEWISE_REDUCE(max, int)
__LANEWISE_REDUCE(add, unsigned)
__LANEWISE_REDUCE(min, unsigned)
__LANEWISE_REDUCE(max, unsigned)
__LANEWISE_REDUCE(and, unsigned)
__LANEWISE_REDUCE(or, unsigned)
__LANEWISE_REDUCE(xor, unsigned)
#undef __LANEWISE_REDUCE

// The forms without a mask, which GPUs had before compute capability 7.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 700
__LANEWISE_WEAK __device__ int __any(int vote) { return __any_sync(__activemask(), vote); }
__LANEWISE_WEAK __device__ int __all(int vote) { return __all_sync(__activemask(), vote); }
__LANEWISE_WEAK __device__ unsigned __ballot(int vote) { return __ballot_sync(__activemask(), vote); }
#define __LANEWISE_UNMASKED(name)                                                      \
  template <class Type>                                                                \
  __device__ auto name(Type value, int selector, int width = 32) -> decltype(+value) { \
    return name##_sync(__activemask(), value, selector, width);                        \
  }
__LANEWISE_UNMASKED(__shfl)
__LANEWISE_UNMASKED(__shfl_up)
__LANEWISE_UNMASKED(__shfl_down)
__LANEWISE_UNMASKED(__shfl_xor)
#undef __LANEWISE_UNMASKED
#endif
