#include "codegen/llvm/debug/journal.h"

#include <bit>

namespace lanewise::cpu {

void Journal::save(std::byte* address, const std::byte* old, size_t size) {
  for (size_t k = 0; k < size; ++k) {
    const size_t offset = reinterpret_cast<uintptr_t>(address + k) % kPageBytes;
    if (std::byte* start = address + k - offset; start != latest_start_) {
      std::unique_ptr<Page>& page = pages_[start];
      if (!page) page = std::make_unique<Page>();
      latest_start_ = start;
      latest_ = page.get();
    }
    uint64_t& word = latest_->is_saved[offset / 64];
    const uint64_t bit = uint64_t{1} << offset % 64;
    if ((word & bit) == 0) latest_->contents[offset] = old[k];
    word |= bit;
  }
}

void Journal::restore() const {
  for (const auto& [start, page] : pages_) {
    for (size_t word = 0; word < kPageBytes / 64; ++word) {
      for (uint64_t bits = page->is_saved[word]; bits != 0; bits &= bits - 1) {
        const size_t offset = word * 64 + std::countr_zero(bits);
        start[offset] = page->contents[offset];
      }
    }
  }
}

void Journal::clear() {
  pages_.clear();
  latest_start_ = nullptr;
}

}  // namespace lanewise::cpu
