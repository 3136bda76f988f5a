#include "checker/trail.h"

#include <utility>
#include <vector>

#include "instrument/listener.h"

namespace lanewise::checker {
namespace {

constexpr int kThreadBits = 10;
constexpr size_t kBytesOfEmptyTrack = 256;

}  // namespace

void Overflow::move_to(Shadow& shadow, Period period) {
  for (Part& part : parts_) {
    if (part.shadow) shadow.absorb(std::move(*part.shadow), period);
  }
}

bool Track::vary_lanes(Run& run, uint32_t lanes) {
  if (run.lanes != 0) {
    if (run.count * sizeof(uint32_t) > sizeof(Run)) return false;
    for (uint32_t k = 0; k < run.count; ++k) masks_.push_back(run.lanes);
    run.lanes = 0;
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

void Track::empty_into(auto&& offer_stamp, Period period) {
  const auto offer = [&](uintptr_t cell, uint32_t block, uint32_t thread) {
    offer_stamp(cell, Stamp(period.begin + block, probe_, thread));
  };
  const auto masks = masks_.items(), words = scattered_.items();
  auto mask = masks.begin();
  for (const Run& run : runs_.items()) {
    for (uint32_t k = 0; k < run.count; ++k) {
      instrument::for_each_lane(run.lanes != 0 ? run.lanes : *mask++, [&](int lane) {
        offer(run.cell + int64_t{run.cell_step} * k + int64_t{run.stride} * lane, run.block,
              run.thread_at(k) + lane * thread_step_);
      });
    }
  }
  for (auto word = words.begin(); word != words.end();) {
    const uint32_t block = *word++, lanes = *word++, both = *word++, thread = both % (1U << kThreadBits);
    const uintptr_t high = both >> kThreadBits;
    instrument::for_each_lane(lanes,
                              [&](int lane) { offer(high << 32 | *word++, block, thread + lane * thread_step_); });
  }
  runs_.clear();
  masks_.clear();
  scattered_.clear();
}

void Track::move_to(Shadow& shadow, Period period) {
  empty_into([&](uintptr_t cell, Stamp stamp) { shadow.page(cell, shift_).at(use_, cell).offer(stamp, period); },
             period);
}

void Track::move_to(Overflow& overflow, Period period) {
  // Scattered cells would take a lock each, so they go in batches, and a part that is busy gets its batch later.
  constexpr uintptr_t kCellsTogether = 16 * Shadow::kPageCells;
  constexpr size_t kBatchCells = 256;
  std::array<std::vector<std::pair<uintptr_t, Stamp>>, Overflow::kParts> batches;
  const auto hand_in = [&](size_t part, const std::unique_lock<std::mutex>& lock) {
    if (!lock) return;
    std::unique_ptr<Shadow>& shadow = overflow.parts_[part].shadow;
    if (!shadow) shadow = std::make_unique<Shadow>();
    for (const auto& [cell, stamp] : batches[part]) shadow->page(cell, shift_).at(use_, cell).offer(stamp, period);
    batches[part].clear();
  };
  const auto offer = [&](uintptr_t cell, Stamp stamp) {
    const size_t part = cell / kCellsTogether % Overflow::kParts;
    batches[part].emplace_back(cell, stamp);
    if (batches[part].size() % kBatchCells == 0)
      hand_in(part, std::unique_lock(overflow.parts_[part].mutex, std::try_to_lock));
  };
  empty_into(offer, period);
  for (size_t part = 0; part < Overflow::kParts; ++part) {
    if (!batches[part].empty()) hand_in(part, std::unique_lock(overflow.parts_[part].mutex));
  }
}

void Track::release_spares() {
  Log<Run>::release_spares();
  Log<uint32_t>::release_spares();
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
  trails_ = decltype(trails_)();
  bytes_ = 0;
}

}  // namespace lanewise::checker
