#include "checker/thread_order.h"

#include <algorithm>

namespace lanewise::checker {
namespace {

using instrument::for_each_lane;

// A clock in `VectorClock` is of one thread, one warp or the whole of a block.
uint64_t key_of_thread(uint64_t block, uint32_t thread) { return block * 2 * kMaxBlockThreads + thread; }
uint64_t key_of_warp(uint64_t block, uint32_t warp) { return key_of_thread(block, kMaxBlockThreads + warp); }
uint64_t key_of_block(uint64_t block) { return key_of_warp(block, kMaxBlockThreads / kWarpSize); }

bool covers(const VectorClock& known, uint64_t block, Stamp stamp) {
  return known && (stamp.clock() < known.at(key_of_thread(block, stamp.thread())) ||
                   stamp.clock() < known.at(key_of_block(block)) ||
                   stamp.clock() < known.at(key_of_warp(block, stamp.thread() / kWarpSize)));
}

}  // namespace

void ThreadOrder::Horizon::join(const Horizon& other) {
  const bool are_alike =
      released_to_block.is_same(released_to_grid) && other.released_to_block.is_same(other.released_to_grid);
  known = known.join(other.known);
  released_to_grid = released_to_grid.join(other.released_to_grid);
  released_to_block = are_alike ? released_to_grid : released_to_block.join(other.released_to_block);
}

ThreadOrder::ThreadOrder(const instrument::Launch& launch, Clock& now, Turns& turns)
    : now_(now), turns_(turns), warps_((launch.block.count() + kWarpSize - 1) / kWarpSize), floor_(now) {
  for (const instrument::Probe& probe : launch.kernel->probes) {
    has_fences_ |= probe.kind == instrument::ProbeKind::Fence;
    has_warp_barriers_ |= probe.op == ir::Op::WarpBarrier;
  }
}

void ThreadOrder::begin_turn(instrument::Block block, bool is_new) {
  if (is_running_) reach_[block_->number] = Stamp::kClocks;
  is_running_ = true;
  turn_ = ++now_;
  turns_.begin(turn_, block.number);
  if (block.seat == seats_.size()) seats_.emplace_back().warp_barriers.resize(warps_);
  block_ = &seats_[block.seat];
  if (!is_new) return;
  block_->number = block.number;
  block_->begin = block_->barrier = turn_;
  block_->grid_fence = 0;
}

void ThreadOrder::end_block() {
  is_running_ = false;
  if (block_->grid_fence != 0) {
    reach_[block_->number] = block_->grid_fence;
  } else if (!reach_.empty()) {
    reach_.erase(block_->number);
  }
  if (!has_fences_) return;
  block_->common = {};
  block_->threads.clear();
  block_->shared_flags.clear();
  block_->global_flags.clear();
}

void ThreadOrder::pass_barrier() {
  block_->barrier = ++now_;
  if (block_->threads.empty()) return;
  for (const auto& [thread, horizon] : block_->threads) block_->common.join(horizon);
  block_->threads.clear();
}

void ThreadOrder::pass_warp_barrier(uint32_t warp, uint32_t lanes) {
  const Clock now = ++now_;
  const uint32_t first = warp * kWarpSize;
  if (lanes == UINT32_MAX) {
    block_->warp_barriers[warp] = now;
  } else {
    block_->lane_barriers.resize(warps_ * kWarpSize * kWarpSize);
    const auto row_of = [&](int lane) { return block_->lane_barriers.begin() + size_t{first + lane} * kWarpSize; };
    std::array<Clock, kWarpSize> met = {};
    for_each_lane(lanes, [&](int lane) {
      std::transform(met.begin(), met.end(), row_of(lane), met.begin(),
                     [](Clock a, Clock b) { return std::max(a, b); });
      met[lane] = now;
    });
    for_each_lane(lanes, [&](int lane) { std::copy(met.begin(), met.end(), row_of(lane)); });
  }
  if (block_->threads.empty()) return;
  Horizon all;
  for_each_lane(lanes, [&](int lane) {
    if (const Horizon* own = horizon_of(first + lane)) all.join(*own);
  });
  if (all.known || all.released_to_block) for_each_lane(lanes, [&](int lane) { block_->threads[first + lane] = all; });
}

void ThreadOrder::pass_fence(const instrument::Lanes& lanes, bool reaches_other_blocks) {
  const Clock now = ++now_, warp_barrier = block_->warp_barriers[lanes.warp];
  const uint64_t block = block_->number;
  VectorClock common = block_->common.known.join({key_of_block(block), block_->barrier});
  if (warp_barrier > block_->barrier) common = common.join({key_of_warp(block, lanes.warp), warp_barrier});
  for_each_lane(lanes.mask, [&](int lane) {
    const uint32_t thread = lanes.thread(lane);
    Horizon& own = block_->threads[thread];
    VectorClock past = common.join(own.known).join({key_of_thread(block, thread), now});
    for (int other = 0; other < kWarpSize && !block_->lane_barriers.empty(); ++other) {
      const Clock met = met_at(thread, other);
      if (met > std::max(warp_barrier, block_->barrier))
        past = past.join({key_of_thread(block, lanes.thread(other)), met});
    }
    own.released_to_block = past;
    if (reaches_other_blocks) own.released_to_grid = past;
  });
  if (reaches_other_blocks) block_->grid_fence = now;
}

const ThreadOrder::Horizon* ThreadOrder::horizon_of(uint32_t thread) const {
  const auto found = block_->threads.find(thread);
  return found == block_->threads.end() ? nullptr : &found->second;
}

void ThreadOrder::learn(uint32_t thread, const Flags& flags, uintptr_t location) {
  const auto flag = flags.find(location);
  if (flag == flags.end()) return;
  VectorClock& known = block_->threads[thread].known;
  if (!last_join_.before.is_same(known) || !last_join_.flag.is_same(flag->second)) {
    last_join_ = {known, flag->second, known.join(flag->second)};
  }
  known = last_join_.after;
}

void ThreadOrder::acquire(uint32_t thread, uintptr_t location, bool is_shared) {
  learn(thread, is_shared ? block_->shared_flags : block_->global_flags, location);
  if (!is_shared) learn(thread, flags_, location);
}

void ThreadOrder::release(uint32_t thread, uintptr_t location, bool is_shared) {
  const auto publish = [&](Flags& flags, const VectorClock& released) {
    if (!released) return;
    VectorClock& flag = flags[location];
    flag = released.join(flag);
  };
  for (const Horizon* horizon : {static_cast<const Horizon*>(&block_->common), horizon_of(thread)}) {
    if (horizon == nullptr) continue;
    if (is_shared) {
      publish(block_->shared_flags, horizon->released_to_block);
      continue;
    }
    publish(flags_, horizon->released_to_grid);
    if (!horizon->released_to_block.is_same(horizon->released_to_grid)) {
      publish(block_->global_flags, horizon->released_to_block);
    }
  }
}

Clock ThreadOrder::met_at(uint32_t thread, uint32_t other_lane) const {
  const Clock partly = block_->lane_barriers.empty() ? 0 : block_->lane_barriers[thread * kWarpSize + other_lane];
  return std::max(partly, block_->warp_barriers[thread / kWarpSize]);
}

bool ThreadOrder::precedes_indirectly(Stamp stamp, uint32_t thread) const {
  if (!has_fences_ && stamp.clock() < block_->begin) return false;
  const uint64_t block = block_of(stamp);
  if (block == block_->number) {
    if (stamp.thread() == thread || stamp.clock() < block_->barrier) return true;
    const bool share_warp = stamp.thread() / kWarpSize == thread / kWarpSize;
    if (share_warp && stamp.clock() < met_at(thread, stamp.thread() % kWarpSize)) return true;
  }
  if (!has_fences_) return false;
  const Horizon* own = horizon_of(thread);
  return covers(block_->common.known, block, stamp) || (own != nullptr && covers(own->known, block, stamp));
}

bool ThreadOrder::is_beyond_reach(Stamp stamp) const {
  if (is_running_ && stamp.clock() >= turn_) return false;
  if (reach_.empty()) return true;
  const auto found = reach_.find(block_of(stamp));
  return found == reach_.end() || stamp.clock() >= found->second;
}

}  // namespace lanewise::checker
