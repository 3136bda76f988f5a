// Atomic sums whose results nobody reads are noted in a log, and made in batches.
//
// A locked instruction waits for all before it. So while one launch alone has atomics to make, and on memory that only
// kernels reach, its workers share the memory out in stripes: one lock for each stripe of a batch, and plain additions
// under it. Each worker's terms reach an element one by one and in order, so floats round as they might on a GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "codegen/llvm/executable.h"

namespace lanewise::cpu {

struct SumLog {
  /// Enough to repay fetching each lock from another of many cores.
  static constexpr int kCapacity = 4096;
  std::byte* addresses[kCapacity];
  alignas(64) std::byte terms[kCapacity * 8];  ///< As close together as their size allows.
};

/// Makes the first `count` sums, of a `Scalar` of 4 or 8 bytes.
void replay_sums(const Frame* frame, const SumLog* log, int64_t count, uint32_t scalar) noexcept;

/// Adds a worker's own sums, integers of `size` bytes, to the array that they stand for, and clears them. `frame` is
/// null if the array has no log, so that other workers may be using locked instructions on it.
void hand_in_sums(const Frame* frame, std::byte* own, std::byte* array, int64_t bytes, int32_t size) noexcept;

/// A thread must hold one while it runs a kernel that has atomics on global memory.
class MakingAtomics {
 public:
  explicit MakingAtomics(const Frame& launch);
  MakingAtomics(const MakingAtomics&) = delete;
  MakingAtomics& operator=(const MakingAtomics&) = delete;
  ~MakingAtomics();
};

}  // namespace lanewise::cpu
