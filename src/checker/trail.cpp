#include "checker/trail.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "instrument/listener.h"

namespace lanewise::checker {
namespace {

constexpr int kThreadBits = 10;

}  // namespace

void Track::add(Gang gang, const uintptr_t* cells) {
  for (uint32_t left = gang.lanes; left != 0;) {
    const uintptr_t high = cells[std::countr_zero(left)] >> 32;
    const size_t head = scattered_.size();
    scattered_.insert(scattered_.end(), {gang.block, 0, static_cast<uint32_t>(high << kThreadBits | gang.thread)});
    uint32_t taken = 0;
    instrument::for_each_lane(left, [&](int lane) {
      if (cells[lane] >> 32 != high) return;
      taken |= 1U << lane;
      scattered_.push_back(static_cast<uint32_t>(cells[lane]));
    });
    scattered_[head + 1] = taken;
    left &= ~taken;
  }
}

void Track::add_range(uintptr_t cell, size_t count) {
  const auto gangs = static_cast<uint32_t>(count / kWarpSize);
  runs_.push_back({cell, 1, UINT32_MAX, 0, 0, 0, kWarpSize, gangs});
  runs_.push_back({cell + size_t{gangs} * kWarpSize, 1, (1U << count % kWarpSize) - 1, 0, 0});
}

void Track::move_to(Shadow& shadow, Period period) {
  const auto offer = [&](uintptr_t cell, uint32_t block, uint32_t thread) {
    shadow.page(cell, shift_).at(use_, cell).offer({period.begin + block, probe_, thread}, period);
  };
  for (const Run& run : std::exchange(runs_, {})) {
    for (uint32_t k = 0; k < run.count; ++k) {
      instrument::for_each_lane(run.lanes, [&](int lane) {
        offer(run.cell + int64_t{run.cell_step} * k + int64_t{run.stride} * lane, run.block,
              run.thread_at(k) + lane * thread_step_);
      });
    }
  }
  const std::vector<uint32_t> words = std::exchange(scattered_, {});
  for (auto word = words.begin(); word != words.end();) {
    const uint32_t block = word[0], lanes = word[1], thread = word[2] % (1U << kThreadBits);
    const uintptr_t high = word[2] >> kThreadBits;
    word += 3;
    instrument::for_each_lane(lanes,
                              [&](int lane) { offer(high << 32 | *word++, block, thread + lane * thread_step_); });
  }
}

size_t Trail::bytes() const {
  size_t sum = sizeof(Trail);
  for (const Track& track : tracks) sum += sizeof(Track) + track.bytes();
  return sum;
}

void Trails::add(uint64_t coverage, Trail trail, Shadow& shadow, size_t most_bytes) {
  const auto [entry, is_new] = trails_.try_emplace(coverage, Trail{trail.period});
  Trail& kept = entry->second;
  if (!is_new) bytes_ -= kept.bytes();
  // One launch may have the same array for two arguments.
  if (kept.period.begin != trail.period.begin) kept = {trail.period};
  std::ranges::move(trail.tracks, std::back_inserter(kept.tracks));
  bytes_ += kept.bytes();
  if (bytes_ > most_bytes && trails_.size() > 1) move_to(shadow);
}

void Trails::move_to(Shadow& shadow) {
  for (auto& [coverage, trail] : trails_) {
    for (Track& track : trail.tracks) track.move_to(shadow, trail.period);
  }
  trails_ = {};
  bytes_ = 0;
}

}  // namespace lanewise::checker
