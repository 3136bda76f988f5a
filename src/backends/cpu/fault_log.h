// What the threads of one launch have done wrong.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "codegen/llvm/executable.h"
#include "runtime/spin_lock.h"

namespace lanewise::cpu {

/// Keeps, in each of a number of slots, the fault of the thread with the lowest rank. So what is reported does not
/// depend on how blocks were scheduled. Any worker may add to it, and until one does it costs nothing.
class FaultLog {
 public:
  explicit FaultLog(size_t slots) : size_(slots) {}

  void add(size_t slot, uint64_t rank, const Fault& fault) {
    if (!is_used_.load(std::memory_order_acquire)) {
      const std::lock_guard lock(lock_);
      if (!is_used_) slots_ = std::vector<Slot>(size_);
      is_used_ = true;
    }
    Slot& first = slots_[slot];
    if (rank >= first.rank.load(std::memory_order_relaxed)) return;
    const std::lock_guard lock(lock_);
    if (rank >= first.rank) return;
    first.rank = rank;
    first.fault = fault;
  }

  /// For when only one worker is left.
  void clear() {
    is_used_ = false;
    slots_.clear();
  }

  /// For when the workers have left.
  void for_each(auto visit) const {
    for (const Slot& slot : slots_) {
      if (slot.fault) visit(*slot.fault);
    }
  }

 private:
  struct Slot {
    std::atomic<uint64_t> rank = UINT64_MAX;
    std::optional<Fault> fault;
  };

  size_t size_;
  runtime::SpinLock lock_;
  std::atomic<bool> is_used_ = false;
  std::vector<Slot> slots_;
};

}  // namespace lanewise::cpu
