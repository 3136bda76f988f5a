// The blocks of a kernel that polls. One that waits is set aside, so a block may wait for any other that a GPU would
// hold at the same time, however few the workers are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "backends/cpu/scratch.h"
#include "codegen/llvm/executable.h"

namespace lanewise::cpu {

class ResidentBlocks {
 public:
  /// Runs a block until it ends, pauses or comes to a grid barrier. `scratch` is null if memory has run out.
  using Turn = std::function<Outcome(std::byte* scratch, uint64_t block, bool resume)>;

  /// At most `most_paused` of the grid's `blocks` are set aside at once.
  ResidentBlocks(uint64_t blocks, size_t most_paused, size_t scratch_bytes, Turn turn);

  /// Any thread calls this, for each block once in a round. The block begins, or goes on from its grid barrier. If that
  /// leaves no room for the next, or there is none, the call lasts until other blocks have made room or all have
  /// stopped.
  void admit(uint64_t block);
  /// Says whether blocks wait at a grid barrier, and need another round.
  bool end_round();

 private:
  struct Seat {
    uint64_t block = 0;
    Scratch scratch;
  };

  /// Both are called and return with the lock held. The first says whether the block is still waiting.
  bool take_turn(std::unique_ptr<Seat> seat, bool resume, std::unique_lock<std::mutex>& lock);
  void hold_back(std::unique_lock<std::mutex>& lock) const;

  const uint64_t blocks_;
  const size_t most_paused_, scratch_bytes_;
  const Turn turn_;

  std::mutex mutex_;
  bool is_first_round_ = true, is_cancelled_ = false;
  uint64_t admitted_ = 0;  ///< In this round.
  uint64_t turns_ = 0;
  std::set<uint64_t> running_;  ///< The numbers of the turns that have not ended.
  std::deque<std::unique_ptr<Seat>> paused_;
  std::unordered_map<uint64_t, std::unique_ptr<Seat>> at_barrier_;
  std::vector<std::unique_ptr<Seat>> free_;
};

}  // namespace lanewise::cpu
