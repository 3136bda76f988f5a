// Which cells of some memory one worker has used: a bit for each cell and use.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

#include "checker/screen/slabs.h"
#include "checker/shadow.h"

namespace lanewise::checker {

inline constexpr uintptr_t kLineCells = 32, kPageLines = 32, kMarkedPageCells = kLineCells * kPageLines;

/// For each use, a bit for each cell of a line.
struct Uses {
  std::array<uint32_t, kUses.size()> of = {};

  uint32_t any() const { return of[kRead] | changed(); }
  uint32_t changed() const { return of[kWrite] | of[kAtomic]; }
  Uses without(Uses other) const { return {{of[0] & ~other.of[0], of[1] & ~other.of[1], of[2] & ~other.of[2]}}; }
  /// The cells at which `use` conflicts with these.
  uint32_t against(Use use) const {
    return of[kWrite] | (use != kRead ? of[kRead] : 0) | (use != kAtomic ? of[kAtomic] : 0);
  }
};

/// Calls `visit(first, count)` on each stretch of ones.
void for_each_stretch(uint32_t bits, auto&& visit) {
  for (uint64_t left = bits; left != 0; left &= left + (left & -left)) {
    const int first = std::countr_zero(left);
    visit(first, std::countr_one(left >> first));
  }
}

struct Line {
  Uses seen;
  uint32_t visit = 0;  ///< For `Visits`.
};

class Marks {
 public:
  struct Page {
    uintptr_t number;
    Page* next;                        ///< In its bucket.
    const std::byte* saved = nullptr;  ///< What the memory held before the launch, once the worker has changed it.
    std::array<Line, kPageLines> lines = {};
  };

  explicit Marks(Arena& arena) : arena_(&arena) {}

  const std::vector<Page*>& pages() const { return pages_; }
  Page* find(uintptr_t number) const {
    Page* page = buckets_[bucket_of(number)];
    while (page != nullptr && page->number != number) page = page->next;
    return page;
  }
  Page& page(uintptr_t number) {
    Page* found = find(number);
    return found != nullptr ? *found : add(number);
  }

 private:
  /// Neighbours stay neighbours, and pages that lie a power of two apart do not all meet.
  size_t bucket_of(uintptr_t number) const { return (number + (number >> bits_) * 0x9E3779B1) & (buckets_.size() - 1); }
  void link(Page& page) { page.next = std::exchange(buckets_[bucket_of(page.number)], &page); }

  [[gnu::noinline]] Page& add(uintptr_t number) {
    if (2 * pages_.size() >= buckets_.size()) {
      bits_ += 2;
      buckets_.assign(size_t{1} << bits_, nullptr);
      for (Page* page : pages_) link(*page);
    }
    link(*pages_.emplace_back(new (arena_->allocate(sizeof(Page))) Page{number, nullptr}));
    return *pages_.back();
  }

  Arena* arena_;
  int bits_ = 4;
  std::vector<Page*> buckets_ = std::vector<Page*>(size_t{1} << bits_);
  std::vector<Page*> pages_;
};

}  // namespace lanewise::checker
