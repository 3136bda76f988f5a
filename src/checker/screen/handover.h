// The one use of fences that the screen follows: blocks that run in order hand their work on through one element, as
// with a lock, or with a counter that tells the last block that it is the last.
#pragma once

#include <bitset>
#include <cstdint>

#include "lanewise/types.h"

namespace lanewise::checker {

/// It knows only whether all the loads and stores of all earlier blocks have been released at that element.
class Handover {
 public:
  void begin_block();

  /// The block has passed `epoch` barriers. This one is for a load or a store of global memory.
  void access(uint32_t thread, int64_t epoch);
  /// Of the kind that reaches other blocks.
  void fence(uint32_t thread, int64_t epoch);
  void atomic(uint32_t thread, int64_t epoch, uintptr_t address, bool uses_result);

  /// Whether the thread follows the loads and stores of all earlier blocks, and their atomics at `address()`.
  bool has_received(uint32_t thread, int64_t epoch);
  uintptr_t address() const { return address_; }

 private:
  /// What some threads have, and pass on to the whole block at its next barrier.
  struct Holders {
    std::bitset<kMaxBlockThreads> threads;
    bool block = false;

    bool has(uint32_t thread) const { return block || threads[thread]; }
    bool any() const { return block || threads.any(); }
    bool take(uint32_t thread);
  };

  void catch_up(int64_t epoch);

  Holders unfenced_, unreleased_, receivers_;
  int64_t epoch_ = 0;
  uintptr_t address_ = 0;  ///< 0 until something has been released.
  bool is_broken_ = false;
};

}  // namespace lanewise::checker
