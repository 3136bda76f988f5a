// Which accesses of one launch happen before which.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "checker/shadow.h"
#include "checker/turns.h"
#include "checker/vector_clock.h"
#include "instrument/listener.h"

namespace lanewise::checker {

/// Barriers cost one number each. Only kernels with fences pay for vector clocks.
class ThreadOrder {
 public:
  /// Advances `now`, and records the blocks' `turns`.
  ThreadOrder(const instrument::Launch& launch, Clock& now, Turns& turns);

  void begin_turn(instrument::Block block, bool is_new);
  void end_block();
  void pass_barrier();
  void pass_grid_barrier() { floor_ = ++now_; }
  void pass_warp_barrier(uint32_t warp, uint32_t lanes);
  void pass_fence(const instrument::Lanes& lanes, bool reaches_other_blocks);
  /// The two halves of an atomic. It acquires if the thread looks at its result, and releases what a fence preceded.
  void acquire(uint32_t thread, uintptr_t location, bool is_shared);
  void release(uint32_t thread, uintptr_t location, bool is_shared);

  Clock now() const { return now_; }
  bool has_fences() const { return has_fences_; }
  bool has_warp_barriers() const { return has_warp_barriers_; }
  uint64_t block_of(Stamp stamp) const {
    return stamp.clock() >= turn_ ? block_->number : turns_.block_at(stamp.clock());
  }
  uint64_t running_block() const { return block_->number; }
  Clock block_begin() const { return block_->begin; }
  Clock turn_begin() const { return turn_; }
  /// Since then the running block has neither paused nor passed a barrier.
  Clock epoch() const { return std::max(turn_, block_->barrier); }
  /// Whatever is earlier happens before all that the running block does to memory of this kind.
  Clock floor(bool is_shared) const { return is_shared ? block_->barrier : floor_; }

  /// Whether the access happens before what `thread` of the running block does now. It is not earlier than the floor.
  bool precedes(Stamp stamp, uint32_t thread) const {
    if (stamp.clock() >= turn_) {
      if (stamp.thread() == thread || stamp.clock() < block_->barrier) return true;
      if (!has_warp_barriers_ && !has_fences_) return false;
    }
    return precedes_indirectly(stamp, thread);
  }
  /// Whether only a grid barrier can still order the access before anything: its block has ended, with no fence after
  /// it.
  bool is_beyond_reach(Stamp stamp) const;

 private:
  /// What a thread, or every thread of a block, knows to have happened, and what an atomic would pass on.
  struct Horizon {
    VectorClock known, released_to_block, released_to_grid;
    void join(const Horizon& other);
  };
  using Flags = std::unordered_map<uintptr_t, VectorClock>;

  struct Block {
    uint64_t number = 0;
    Clock begin = 0, barrier = 0, grid_fence = 0;
    std::vector<Clock> warp_barriers;  ///< For each warp, the last of all its lanes.
    /// For each thread and lane, the last time at which the lane is known to have met some others. Made when needed.
    std::vector<Clock> lane_barriers;
    Horizon common;
    std::unordered_map<uint32_t, Horizon> threads;  ///< What they have added since the last barrier.
    Flags shared_flags, global_flags;               ///< The latter hold only what stays within the block.
  };

  bool precedes_indirectly(Stamp stamp, uint32_t thread) const;
  Clock met_at(uint32_t thread, uint32_t other_lane) const;
  const Horizon* horizon_of(uint32_t thread) const;
  void learn(uint32_t thread, const Flags& flags, uintptr_t location);

  Clock& now_;
  Turns& turns_;
  size_t warps_;
  bool has_fences_ = false, has_warp_barriers_ = false;
  Clock floor_, turn_ = 0;
  std::deque<Block> seats_;
  Block* block_ = nullptr;
  bool is_running_ = false;
  /// For the blocks that are set aside or have passed a fence: the time before which their accesses can be released.
  std::unordered_map<uint64_t, Clock> reach_;
  Flags flags_;
  /// Lanes that poll one flag all make the same join.
  struct {
    VectorClock before, flag, after;
  } last_join_;
};

}  // namespace lanewise::checker
