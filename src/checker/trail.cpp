#include "checker/trail.h"

#include <utility>

#include "instrument/listener.h"

namespace lanewise::checker {
namespace {

constexpr int kThreadBits = 10;
constexpr size_t kBytesOfEmptyTrack = 2048;

}  // namespace

void Overflow::move_to(Shadow& shadow, Period period) {
  for (Part& part : parts_) {
    if (part.shadow) shadow.absorb(std::move(*part.shadow), period);
  }
}

bool Track::vary_lanes(Run& run, uint32_t lanes) {
  if (run.lanes != 0) {
    if (run.count * sizeof(uint32_t) > sizeof(Run)) return false;
    masks_.insert(masks_.end(), run.count, std::exchange(run.lanes, 0));
  }
  masks_.push_back(lanes);
  return true;
}

void Track::add(Gang gang, const uintptr_t* cells) {
  for (uint32_t left = gang.lanes; left != 0;) {
    const uintptr_t high = cells[std::countr_zero(left)] >> 32;
    uint32_t taken = 0;
    instrument::for_each_lane(left, [&](int lane) { taken |= cells[lane] >> 32 == high ? 1U << lane : 0; });
    for (const uint32_t word : {gang.block, taken, static_cast<uint32_t>(high << kThreadBits | gang.thread)})
      scattered_.push_back(word);
    instrument::for_each_lane(taken, [&](int lane) { scattered_.push_back(static_cast<uint32_t>(cells[lane])); });
    left &= ~taken;
  }
}

void Track::add_range(uintptr_t cell, size_t count) {
  const auto gangs = static_cast<uint32_t>(count / kWarpSize);
  runs_.push_back({cell, 1, UINT32_MAX, 0, 0, 0, kWarpSize, gangs});
  if (count % kWarpSize != 0)
    runs_.push_back({cell + size_t{gangs} * kWarpSize, 1, (1U << count % kWarpSize) - 1, 0, 0});
}

void Track::empty_into(auto&& shadow_of, Period period) {
  const auto offer = [&](uintptr_t cell, uint32_t block, uint32_t thread) {
    shadow_of(cell).page(cell, shift_).at(use_, cell).offer({period.begin + block, probe_, thread}, period);
  };
  auto mask = masks_.begin();
  for (const Run& run : runs_) {
    for (uint32_t k = 0; k < run.count; ++k) {
      instrument::for_each_lane(run.lanes != 0 ? run.lanes : *mask++, [&](int lane) {
        offer(run.cell + int64_t{run.cell_step} * k + int64_t{run.stride} * lane, run.block,
              run.thread_at(k) + lane * thread_step_);
      });
    }
  }
  for (auto word = scattered_.begin(); word != scattered_.end();) {
    const uint32_t block = word[0], lanes = word[1], thread = word[2] % (1U << kThreadBits);
    const uintptr_t high = word[2] >> kThreadBits;
    word += 3;
    instrument::for_each_lane(lanes,
                              [&](int lane) { offer(high << 32 | *word++, block, thread + lane * thread_step_); });
  }
  runs_.clear();
  masks_.clear();
  scattered_.clear();
}

void Track::move_to(Shadow& shadow, Period period) {
  empty_into([&](uintptr_t /*cell*/) -> Shadow& { return shadow; }, period);
}

void Track::move_to(Overflow& overflow, Period period) {
  constexpr uintptr_t kCellsTogether = 16 * Shadow::kPageCells;
  std::unique_lock<std::mutex> lock;
  const auto shadow_of = [&](uintptr_t cell) -> Shadow& {
    Overflow::Part& part = overflow.parts_[cell / kCellsTogether % overflow.parts_.size()];
    if (lock.mutex() != &part.mutex) {
      lock = {};
      lock = std::unique_lock(part.mutex);
      if (!part.shadow) part.shadow = std::make_unique<Shadow>();
    }
    return *part.shadow;
  };
  empty_into(shadow_of, period);
}

size_t Trail::bytes() const {
  size_t sum = sizeof(Trail);
  for (const Track& track : tracks) sum += kBytesOfEmptyTrack + track.bytes();
  return sum;
}

void Trails::add(uint64_t coverage, Trail trail, Shadow& shadow, size_t most_bytes) {
  const auto [entry, is_new] = trails_.try_emplace(coverage, Trail{trail.period});
  Trail& kept = entry->second;
  if (!is_new) bytes_ -= kept.bytes();
  // One launch may have the same array for two arguments.
  if (kept.period.begin != trail.period.begin) kept = {trail.period};
  kept.tracks.splice(kept.tracks.end(), trail.tracks);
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
