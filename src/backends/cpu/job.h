// Work that threads share.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "runtime/backend.h"

namespace lanewise::cpu {

/// How a job's units are handed out.
struct Division {
  uint64_t units = 1;
  uint64_t min_chunk = 1, max_chunk = UINT64_MAX;
  /// A chunk is sure to end soon, so a thread that must keep looking for Ctrl-C may run one.
  bool is_bounded = false;
  /// Cancelling drops or stops it, and waits for that.
  bool is_cancellable = true;
};

/// Numbered units, which threads take in chunks, in increasing order.
class Job {
 public:
  /// What `cancelled()` holds, if not 0: the scheduler has stopped the job, or it has stopped itself.
  static constexpr uint32_t kCancelled = 1, kGivenUp = 2;

  /// With `is_awaited`, the thread that submits it waits for it as part of the same call.
  explicit Job(Division division, bool is_awaited = false) : division_(division), is_awaited_(is_awaited) {}
  virtual ~Job() = default;

  virtual void run(uint64_t first, uint64_t count) noexcept = 0;
  /// Called on one thread once all units have run. If it returns true, they all run again.
  virtual bool end_round() noexcept { return false; }

 protected:
  std::atomic<uint32_t>& cancelled() { return cancelled_; }

 private:
  friend class Scheduler;

  uint64_t units_left() const {
    return cancelled_.load(std::memory_order_relaxed) != 0 ? 0
                                                           : division_.units - next_.load(std::memory_order_relaxed);
  }

  /// Runs one chunk, if any is left. Chunks shrink towards the end, so that the threads finish together.
  bool run_chunk(uint64_t threads) {
    uint64_t first = next_.load(std::memory_order_relaxed);
    uint64_t count = 0;
    do {
      const uint64_t left = division_.units - first;
      if (left == 0 || cancelled_.load(std::memory_order_relaxed) != 0) return false;
      count = std::min(left, std::clamp(left / (4 * threads), division_.min_chunk, division_.max_chunk));
    } while (!next_.compare_exchange_weak(first, first + count, std::memory_order_relaxed));
    run(first, count);
    return true;
  }

  Division division_;
  bool is_awaited_;
  const runtime::ThreadNumber submitter_ = runtime::calling_thread();
  std::atomic<uint32_t> cancelled_ = 0;
  int threads_ = 0;
  /// Running kernels poll `cancelled_`, which must not share a cache line with this.
  [[maybe_unused]] char padding_[64];
  std::atomic<uint64_t> next_ = 0;
};

}  // namespace lanewise::cpu
