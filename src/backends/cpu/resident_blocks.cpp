#include "backends/cpu/resident_blocks.h"

#include <chrono>
#include <thread>
#include <utility>

namespace lanewise::cpu {
namespace {

/// A block may have this many turns during one turn of another before it is slowed down.
constexpr uint64_t kLongestLead = 8;
/// About what the polls of one turn take on a GPU.
constexpr std::chrono::microseconds kTurnOnGpu{50};

}  // namespace

ResidentBlocks::ResidentBlocks(uint64_t blocks, size_t most_paused, size_t scratch_bytes, Turn turn)
    : blocks_(blocks), most_paused_(most_paused), scratch_bytes_(scratch_bytes), turn_(std::move(turn)) {}

void ResidentBlocks::admit(uint64_t block) {
  std::unique_lock lock(mutex_);
  ++admitted_;
  if (is_first_round_) {
    if (free_.empty()) free_.push_back(std::make_unique<Seat>());
    std::unique_ptr<Seat> seat = std::move(free_.back());
    free_.pop_back();
    seat->block = block;
    take_turn(std::move(seat), false, lock);
  } else if (auto waiting = at_barrier_.extract(block)) {
    take_turn(std::move(waiting.mapped()), true, lock);
  }
  // Older blocks go first for as long as they get anywhere, which keeps them few.
  while (!paused_.empty() && !is_cancelled_) {
    std::unique_ptr<Seat> oldest = std::move(paused_.front());
    paused_.pop_front();
    if (!take_turn(std::move(oldest), true, lock)) continue;
    if (admitted_ < blocks_ && paused_.size() < most_paused_) return;
    hold_back(lock);
  }
}

bool ResidentBlocks::take_turn(std::unique_ptr<Seat> seat, bool resume, std::unique_lock<std::mutex>& lock) {
  const auto turn = running_.insert(turns_++).first;
  lock.unlock();
  const Outcome outcome = turn_(seat->scratch.reserve(scratch_bytes_), seat->block, resume);
  lock.lock();
  running_.erase(turn);
  is_cancelled_ |= outcome == Outcome::Cancelled;
  if (outcome == Outcome::Paused) {
    paused_.push_back(std::move(seat));
  } else if (outcome == Outcome::AtGridBarrier) {
    const uint64_t block = seat->block;
    at_barrier_[block] = std::move(seat);
  } else {
    free_.push_back(std::move(seat));
  }
  return outcome == Outcome::Paused;
}

/// The block that is waited for may be slow, or its worker may have lost its core. Threads that give up after so many
/// tries must not use them up faster than they would on a GPU.
void ResidentBlocks::hold_back(std::unique_lock<std::mutex>& lock) const {
  if (running_.empty() || turns_ - *running_.begin() <= kLongestLead * (paused_.size() + running_.size())) return;
  lock.unlock();
  std::this_thread::sleep_for(kTurnOnGpu);
  lock.lock();
}

bool ResidentBlocks::end_round() {
  const std::scoped_lock lock(mutex_);
  is_first_round_ = false;
  admitted_ = 0;
  return !at_barrier_.empty() && !is_cancelled_;
}

}  // namespace lanewise::cpu
