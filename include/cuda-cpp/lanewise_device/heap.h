// malloc, free, new and delete in device code.
//
// The arena starts with a cursor and a bitmap, and the rest is granules of 16 bytes, 64 to a word of the bitmap. A
// small block lies within one word and a large one takes whole words, so claiming needs no lock, and freed neighbours
// merge by themselves. A block's first granule says how long it is.
#pragma once

#include "primitives.h"

struct __lanewise_heap_t {
  char* base;
  unsigned long long bytes;
};
/// The runtime fills this in with zeroed memory.
inline __device__ __lanewise_heap_t __lanewise_heap;

namespace __lanewise {

class Heap {
  using Word = unsigned long long;

 public:
  __device__ Heap()
      : cursor_(reinterpret_cast<Word*>(__lanewise_heap.base)),
        bitmap_(cursor_ + 2),
        words_(__lanewise_heap.bytes < 32 ? 0 : (__lanewise_heap.bytes - 32) / (64 * sizeof(Granule) + sizeof(Word))),
        granules_(reinterpret_cast<Granule*>(bitmap_ + words_ + words_ % 2)) {}

  __device__ void* allocate(Word bytes) const {
    if (bytes >= words_ * 64 * sizeof(Granule)) return nullptr;
    Word count = 1 + (bytes + sizeof(Granule) - 1) / sizeof(Granule);
    if (count > 32) count = (count + 63) / 64 * 64;
    // The cursor only spreads the threads out. The search goes round once from there.
    const Word start = __lanewise_op<Word>("atomic_add", cursor_, count) / 64;
    for (Word tried = 0; tried < words_;) {
      const Word word = (start + tried) % words_;
      const Word first = count < 64 ? claim_bits(word, count, tried) : claim_words(word, count / 64, tried);
      if (first == kNone) continue;
      __lanewise_op<void>("threadfence");
      granules_[first] = {count, first ^ kSeal};
      return granules_ + first + 1;
    }
    return nullptr;
  }

  __device__ void release(void* block) const {
    const Word offset = reinterpret_cast<Word>(block) - reinterpret_cast<Word>(granules_);
    const Word first = offset / sizeof(Granule) - 1;
    if (offset % sizeof(Granule) != 0 || first >= 64 * words_ || granules_[first].seal != (first ^ kSeal)) {
      __lanewise_raise(700, "free() of memory that malloc() did not give, or that is already free");
    }
    const Word count = granules_[first].count;
    granules_[first].seal = 0;
    __lanewise_op<void>("threadfence");
    if (count < 64) __lanewise_op<Word>("atomic_and", bitmap_ + first / 64, ~(ones(count) << first % 64));
    clear(first / 64, count / 64);
  }

 private:
  struct Granule {
    Word count, seal;
  };
  static constexpr Word kNone = ~Word{0}, kSeal = 0x9e3779b97f4a7c15;

  __device__ static Word ones(Word count) { return (Word{1} << count) - 1; }

  // These give the first granule or `kNone`, and add to `tried` the words at which no such block can start.
  __device__ Word claim_bits(Word word, Word count, Word& tried) const {
    for (Word used = 0;;) {
      Word starts = ~used;
      for (Word run = 1; run < count; ++run) starts &= starts >> 1;
      if (starts == 0) break;
      const Word bit = __lanewise_op<Word>("ffs", starts) - 1;
      const Word seen = __lanewise_op<Word>("atomic_cas", bitmap_ + word, used, used | ones(count) << bit);
      if (seen == used) return 64 * word + bit;
      used = seen;
    }
    ++tried;
    return kNone;
  }

  __device__ Word claim_words(Word word, Word count, Word& tried) const {
    if (word + count > words_) {
      tried += words_ - word;
      return kNone;
    }
    Word claimed = 0;
    while (claimed < count && __lanewise_op<Word>("atomic_cas", bitmap_ + word + claimed, Word{0}, ~Word{0}) == 0) {
      ++claimed;
    }
    if (claimed == count) return 64 * word;
    clear(word, claimed);
    tried += claimed + 1;
    return kNone;
  }

  __device__ void clear(Word word, Word count) const {
    for (Word k = 0; k < count; ++k) __lanewise_op<Word>("atomic_exch", bitmap_ + word + k, Word{0});
  }

  Word *cursor_, *bitmap_;
  Word words_;
  Granule* granules_;
};

}  // namespace __lanewise

__device__ inline void* malloc(__SIZE_TYPE__ bytes) { return __lanewise::Heap().allocate(bytes); }
__device__ inline void free(void* block) {
  if (block != nullptr) __lanewise::Heap().release(block);
}

#include <new>

// Where Clang's own wrapper of <new> is on the path, it has defined these.
#ifndef __CLANG_CUDA_WRAPPERS_NEW
#define __LANEWISE_ALLOCATION(create, destroy)                                                          \
  __device__ inline void* operator create(__SIZE_TYPE__ bytes) { return malloc(bytes); }                \
  __device__ inline void* operator create(__SIZE_TYPE__ bytes, const std::nothrow_t&) noexcept {        \
    return malloc(bytes);                                                                               \
  }                                                                                                     \
  __device__ inline void* operator create(__SIZE_TYPE__, void* place) noexcept { return place; }        \
  __device__ inline void operator destroy(void* block) noexcept { free(block); }                        \
  __device__ inline void operator destroy(void* block, __SIZE_TYPE__) noexcept { free(block); }         \
  __device__ inline void operator destroy(void* block, const std::nothrow_t&) noexcept { free(block); } \
  __device__ inline void operator destroy(void*, void*) noexcept {}
__LANEWISE_ALLOCATION(new, delete)
__LANEWISE_ALLOCATION(new[], delete[])
#undef __LANEWISE_ALLOCATION
#endif
