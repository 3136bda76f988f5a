#include "checker/shadow.h"

namespace lanewise::checker {

Shadow::Found Shadow::find_conflict(uintptr_t address, size_t bytes, Use use, Clock since) const {
  for (int shift = 0; shift < kShifts; ++shift) {
    if ((shifts_ >> shift & 1) == 0) continue;
    for (uintptr_t cell = address >> shift; cell <= (address + bytes - 1) >> shift; ++cell) {
      const auto page = pages_.find(key_of(cell, shift));
      if (page == pages_.end()) continue;
      for (const Use other : kUses) {
        const Stamp stamp = page->second.get(other, cell);
        if (conflict(use, other) && stamp.clock() >= since) return {stamp, other};
      }
    }
  }
  return {};
}

void Shadow::absorb(Shadow other, Period period) {
  shifts_ |= other.shifts_;
  pages_.merge(other.pages_);
  for (const auto& [key, page] : other.pages_) {
    Page& own = pages_.at(key);
    for (const Use use : kUses) {
      for (uintptr_t cell = 0; cell < kPageCells; ++cell) {
        if (const Stamp stamp = page.get(use, cell)) own.at(use, cell).offer(stamp, period);
      }
    }
  }
}

}  // namespace lanewise::checker
