// The memory of a screened launch, as all its workers see it.
#pragma once

#include <array>
#include <atomic>
#include <unordered_map>
#include <vector>

#include "checker/launch_check.h"
#include "checker/screen/marks.h"
#include "instrument/taps.h"
#include "runtime/spin_lock.h"

namespace lanewise::checker {

/// A shared array, or global ones that overlap.
struct Region {
  using Fresh = FreshAllocation;

  runtime::AddressRange range;
  bool is_shared = false;
  int shift = 3;  ///< A cell has `1 << shift` bytes.
  bool may_race = false;
  bool is_order_dependent = false;  ///< What its atomics give or leave depends on the order of the blocks.
  /// The parts that may not have been written before the launch.
  std::vector<Fresh> fresh = {};
  std::vector<Fresh> watched = {};  ///< Where `HostReads` wants to know what changes.
  bool has_company = false;         ///< Other queues may be using it.
  /// Stores of one constant, which have been noted for meeting each other. They are marked as atomics are.
  std::vector<const instrument::Probe*> agreeing = {};

  uintptr_t cells() const { return (range.end - range.begin) >> shift; }
  /// The bytes of `count` cells that lie in `within`. It may end before it begins.
  runtime::AddressRange bytes_of(uintptr_t cell, uintptr_t count, runtime::AddressRange within) const {
    return {std::max(cell << shift, within.begin), std::min((cell + count) << shift, within.end)};
  }
  /// Whether those `cells` of the line that begins at `first` had been written before the launch.
  bool had_written(uintptr_t first, uint32_t cells) const;
};

struct Regions {
  Regions(const instrument::Launch& launch, const instrument::Tapped& tapped, State& state);

  std::vector<Region> all;
  std::vector<size_t> of_buffer;     ///< Meaningless for a buffer without taps.
  std::vector<uintptr_t> addresses;  ///< Of each buffer's offset 0. Those of shared memory are made up.
  bool is_waited_for = false;        ///< Then no later work can race with the launch.
};

/// Keeps each page of global memory as it was before the first worker changed it.
class Backup {
 public:
  /// Any thread may call it. Only the bytes in the region mean anything.
  const std::byte* save(const Region& region, uintptr_t page, Arena& arena);
  /// Puts back the cells that one worker has changed.
  static void restore(const Region& region, const Marks& marks);

 private:
  static constexpr uintptr_t kGroupPages = 32;
  using Group = std::array<std::atomic<const std::byte*>, kGroupPages>;
  struct alignas(64) Shard {
    runtime::SpinLock lock;
    std::unordered_map<uintptr_t, Group> groups;  ///< By the first address that they keep.
  };
  std::array<Shard, 61> shards_;
};

}  // namespace lanewise::checker
