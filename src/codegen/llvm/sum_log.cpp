#include "codegen/llvm/sum_log.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

namespace lanewise::cpu {
namespace {

constexpr uint32_t kMostStripes = 64;
/// With so few, a worker that finds them all free takes them all, and need not sort its batch.
constexpr uint32_t kFewStripes = 8;
constexpr int kRefusalsBeforeYielding = 4096;
/// Processors fetch cache lines in pairs.
constexpr int kStripeShift = 7;

struct alignas(1 << kStripeShift) StripeLock {
  std::atomic<bool> is_held = false;

  bool try_to_take() { return !is_held.load(std::memory_order_relaxed) && !is_held.exchange(true); }
  void release() { is_held.store(false, std::memory_order_release); }
};
std::array<StripeLock, kMostStripes> stripe_locks;

/// The threads that are making atomics.
struct alignas(8) Makers {
  uint32_t threads = 0;
  uint32_t launch = kSeveral;  ///< Stays `kSeveral` until they have all gone.

  static constexpr uint32_t kSeveral = 0;
};
std::atomic<Makers> makers;

[[gnu::constructor]] void forget_makers_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    for (StripeLock& lock : stripe_locks) lock.is_held = false;
    makers = Makers();
  });
}

bool is_alone() { return makers.load().launch != Makers::kSeveral; }

/// Once `is_alone` has turned false, this is enough to outlast all plain additions.
void wait_for_stripes() {
  for (const StripeLock& lock : stripe_locks) {
    while (lock.is_held) sched_yield();
  }
}

template <class Number>
class Replay {
 public:
  Replay(const SumLog& log, int count) : log_(log), count_(count) {}

  void run(uint32_t sole_writers) {
    if (count_ == 0) return;
    if (sole_writers == 0 || !is_alone()) {
      if (sole_writers > 0) wait_for_stripes();
      for (int entry = 0; entry < count_; ++entry) add_locked(entry);
      return;
    }
    const uint32_t stripes = sole_writers == 1 ? 1 : std::min(std::bit_ceil(2 * sole_writers), kMostStripes);
    if (stripes <= kFewStripes && try_to_add_all(stripes)) return;
    uint64_t left = link_stripes(stripes);
    // Workers that all began at one stripe would follow each other round.
    int stripe = static_cast<int>(stripe_of(count_ - 1, stripes));
    for (int refusals = 0; left != 0; ++stripe) {
      stripe = (stripe + std::countr_zero(std::rotr(left, stripe))) % int{kMostStripes};
      if (try_to_add(stripe)) {
        left ^= uint64_t{1} << stripe;
      } else if (++refusals % kRefusalsBeforeYielding == 0) {
        sched_yield();
      }
    }
  }

 private:
  static constexpr uint16_t kEnd = SumLog::kCapacity;

  std::atomic_ref<Number> element(int entry) const {
    return std::atomic_ref(*reinterpret_cast<Number*>(log_.addresses[entry]));
  }
  Number term(int entry) const { return reinterpret_cast<const Number*>(log_.terms)[entry]; }

  void add_locked(int entry) const {
    // Adding 0 is common where a block hands in its partial counts.
    if (std::is_floating_point_v<Number> || term(entry) != 0) element(entry).fetch_add(term(entry));
  }

  uint32_t stripe_of(int entry, uint32_t stripes) const {
    // The rows of an array are often a power of two apart.
    const uint64_t hash = (reinterpret_cast<uintptr_t>(log_.addresses[entry]) >> kStripeShift) * 0x9E3779B97F4A7C15;
    return hash >> 58 & (stripes - 1);
  }

  /// Makes a list of each stripe's entries, and returns a bit for each stripe that has some.
  uint64_t link_stripes(uint32_t stripes) {
    first_.fill(kEnd);
    for (int entry = count_ - 1; entry >= 0; --entry)
      next_[entry] = std::exchange(first_[stripe_of(entry, stripes)], entry);
    uint64_t used = 0;
    for (uint32_t stripe = 0; stripe < stripes; ++stripe) used |= uint64_t{first_[stripe] != kEnd} << stripe;
    return used;
  }

  /// Needs the locks of the entries' stripes.
  void add_entries(int first, int end, auto next) const {
    // A launch that comes after this test waits for those.
    if (is_alone()) {
      for (int entry = first; entry != end; entry = next(entry))
        element(entry).store(element(entry).load(std::memory_order_relaxed) + term(entry), std::memory_order_relaxed);
    } else {
      for (int entry = first; entry != end; entry = next(entry)) add_locked(entry);
    }
  }

  bool try_to_add(int stripe) const {
    if (!stripe_locks[stripe].try_to_take()) return false;
    add_entries(first_[stripe], kEnd, [&](int entry) { return next_[entry]; });
    stripe_locks[stripe].release();
    return true;
  }

  bool try_to_add_all(uint32_t stripes) const {
    uint32_t taken = 0;
    while (taken < stripes && stripe_locks[taken].try_to_take()) ++taken;
    if (taken == stripes) add_entries(0, count_, [](int entry) { return entry + 1; });
    for (uint32_t stripe = 0; stripe < taken; ++stripe) stripe_locks[stripe].release();
    return taken == stripes;
  }

  const SumLog& log_;
  int count_;
  std::array<uint16_t, kMostStripes> first_;
  std::array<uint16_t, SumLog::kCapacity> next_;
};

template <class Integer>
void hand_in(uint32_t sole_writers, std::byte* own, std::byte* array, int64_t bytes) {
  SumLog log;
  for (int64_t at = 0; at < bytes;) {
    int count = 0;
    for (; at < bytes && count < SumLog::kCapacity; at += sizeof(Integer)) {
      const Integer sum = std::exchange(*reinterpret_cast<Integer*>(own + at), 0);
      log.addresses[count] = array + at;
      reinterpret_cast<Integer*>(log.terms)[count] = sum;
      count += sum != 0 ? 1 : 0;
    }
    Replay<Integer>(log, count).run(sole_writers);
  }
}

}  // namespace

void hand_in_sums(const Frame* frame, std::byte* own, std::byte* array, int64_t bytes, int32_t size) noexcept {
  const uint32_t sole_writers = frame != nullptr ? frame->sole_writers : 0;
  size == 4 ? hand_in<uint32_t>(sole_writers, own, array, bytes) : hand_in<uint64_t>(sole_writers, own, array, bytes);
}

void replay_sums(const Frame* frame, const SumLog* log, int64_t count, uint32_t scalar) noexcept {
  const auto type = static_cast<Scalar>(scalar);
  const int entries = static_cast<int>(count);
  if (type == Scalar::Float32) return Replay<float>(*log, entries).run(frame->sole_writers);
  if (type == Scalar::Float64) return Replay<double>(*log, entries).run(frame->sole_writers);
  size_of(type) == 4 ? Replay<uint32_t>(*log, entries).run(frame->sole_writers)
                     : Replay<uint64_t>(*log, entries).run(frame->sole_writers);
}

MakingAtomics::MakingAtomics(const Frame& launch) {
  Makers before = makers, after;
  do {
    const bool has_no_rival = before.threads == 0 || before.launch == launch.serial;
    after = {before.threads + 1, has_no_rival ? launch.serial : Makers::kSeveral};
  } while (!makers.compare_exchange_weak(before, after));
  if (after.launch == Makers::kSeveral && before.threads > 0) wait_for_stripes();
}

MakingAtomics::~MakingAtomics() {
  Makers before = makers;
  while (!makers.compare_exchange_weak(before, {before.threads - std::min(before.threads, 1U), before.launch})) {
  }
}

}  // namespace lanewise::cpu
