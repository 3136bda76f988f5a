#pragma once

#include <bit>
#include <cstdint>

#include "support/persistent_array.h"

namespace lanewise {

/// A set of the numbers below `size`, which is cheap to copy.
class IndexSet {
 public:
  explicit IndexSet(size_t size = 0) : count_((size + 63) / 64), words_(count_) {}

  bool contains(uint32_t index) const { return (words_[index / 64] & bit(index)) != 0; }
  void insert(uint32_t index) { words_.set(index / 64, words_[index / 64] | bit(index)); }
  void erase(uint32_t index) { words_.set(index / 64, words_[index / 64] & ~bit(index)); }

  IndexSet& operator|=(const IndexSet& other) {
    words_.for_each_difference(other.words_,
                               [&](size_t word, uint64_t ours, uint64_t theirs) { words_.set(word, ours | theirs); });
    return *this;
  }

  /// In increasing order.
  void for_each(auto&& visit) const {
    words_.for_each_difference(PersistentArray<uint64_t>(count_), [&](size_t word, uint64_t bits, uint64_t /*none*/) {
      for (; bits != 0; bits &= bits - 1) visit(static_cast<uint32_t>(64 * word + std::countr_zero(bits)));
    });
  }

 private:
  static uint64_t bit(uint32_t index) { return uint64_t{1} << index % 64; }

  size_t count_;
  PersistentArray<uint64_t> words_;
};

}  // namespace lanewise
