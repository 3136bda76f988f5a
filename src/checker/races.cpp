#include "checker/races.h"

#include <algorithm>
#include <bitset>
#include <numeric>
#include <utility>

namespace lanewise::checker {
namespace {

using instrument::Access;
using instrument::for_each_lane;
using Overwrites = Stamp::Overwrites;

constexpr uintptr_t kPageCells = Shadow::kPageCells;
/// A store that follows more reads than this forgets them, so that they are not searched again for each later store.
constexpr size_t kLargeSet = 64;

/// Whether the lane stores what is there already, which may be what an earlier lane is about to store.
bool changes_nothing(const Access& access, int lane) {
  for (int earlier = lane - 1; earlier >= 0; --earlier) {
    if ((access.mask >> earlier & 1) != 0 && access.byte_offset(earlier) == access.byte_offset(lane)) {
      return access.new_value(earlier) == access.new_value(lane);
    }
  }
  return access.old_value(lane) == access.new_value(lane);
}

}  // namespace

RaceDetector::RaceDetector(ThreadOrder& order, size_t probes, std::function<void(const Race&)> report)
    : order_(order), report_(std::move(report)), overwritten_(probes) {
  std::iota(overwritten_.begin(), overwritten_.end(), 0);
}

void RaceDetector::check(const Access& access, const Cells& cells) {
  floor_ = order_.floor(cells.is_shared);
  epoch_ = order_.epoch();
  const Use use = use_of(access.site.kind);
  if (access.size() != 1 << cells.shift || (use == kAtomic && order_.has_fences())) {
    return for_each_lane(access.mask, [&](int lane) { check_lane(access, cells, lane); });
  }
  switch (use) {
    case kRead: return check_lanes<kRead>(access, cells);
    case kWrite: return check_lanes<kWrite>(access, cells);
    case kAtomic: return check_lanes<kAtomic>(access, cells);
  }
}

void RaceDetector::record_reads(const Access& access, const Cells& cells) const {
  const Clock now = order_.now();
  const int shift = cells.shift, count = access.size() >> shift;
  uintptr_t page_number = UINTPTR_MAX;
  Stamp* plane = nullptr;
  for (int part = 0; part < count; ++part) {
    for (uint32_t lanes = access.mask; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      const uintptr_t cell = ((cells.base + access.byte_offset(lane)) >> shift) + part;
      if (std::exchange(page_number, cell / kPageCells) != cell / kPageCells) {
        plane = cells.shadow.page(cell, shift).edit(kRead).data();
      }
      plane[cell % kPageCells] = {now, access.probe, access.thread(lane)};
    }
  }
}

template <Use kUse>
void RaceDetector::check_lanes(const Access& access, const Cells& cells) {
  const Access lanes = access;  // A copy stays in registers while stamps are stored.
  const uintptr_t base = cells.base, unit = access.site.unit;
  const int shift = cells.shift;
  const Clock now = order_.now(), floor = floor_, epoch = epoch_;
  uintptr_t page_number = UINTPTR_MAX;
  Stamp* own = nullptr;
  const Stamp *others = nullptr, *more_others = nullptr;
  uintptr_t settled = UINTPTR_MAX;  // A cell to which no further lane can add anything, as in a broadcast.
  for (uint32_t left = lanes.mask; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    const uint32_t thread = lanes.thread(lane);
    const uintptr_t cell = (base + lanes.operand(1, lane) * unit) >> shift, slot = cell % kPageCells;
    if (cell == settled) continue;
    if (cell / kPageCells != page_number) [[unlikely]] {
      page_number = cell / kPageCells;
      Shadow::Page& page = cells.shadow.page(cell, shift);
      own = page.edit(kUse).data();
      others = page.view(kUse == kWrite ? kRead : kWrite).data();
      more_others = page.view(kUse == kAtomic ? kRead : kAtomic).data();
    }
    const auto is_past = [&](Stamp stamp) {
      return stamp.clock() < floor || (stamp.thread() == thread && stamp.clock() >= epoch && !stamp.is_set());
    };
    const Stamp held = own[slot];
    const bool is_saturated = kUse != kWrite && held.is_set() && sets_[held.set()].saturated_in == epoch;
    if (is_saturated && others[slot].clock() < floor && more_others[slot].clock() < floor) {
      settled = cell;
      continue;
    }
    if (is_past(others[slot]) && is_past(more_others[slot])) [[likely]] {
      if (kUse == kWrite ? held.clock() < floor : is_past(held)) {
        own[slot] = {now, lanes.probe, thread};
        continue;
      }
      if (is_saturated) continue;
    }
    check_lane(access, cells, lane);
  }
}

void RaceDetector::check_lane(const Access& access, const Cells& cells, int lane) {
  const Use use = use_of(access.site.kind);
  const uint32_t thread = access.thread(lane);
  const uintptr_t address = cells.base + access.byte_offset(lane);
  const bool synchronises = use == kAtomic && order_.has_fences();
  if (synchronises && access.site.uses_result) order_.acquire(thread, address, cells.is_shared);
  bool reports = true;
  for (uintptr_t cell = address >> cells.shift; cell < (address + access.size()) >> cells.shift; ++cell) {
    Shadow::Page& page = cells.shadow.page(cell, cells.shift);
    bool has_raced = false;
    for (const Use other_use : kUses) {
      const Stamp held = other_use != use ? page.get(other_use, cell) : Stamp();
      if (const Stamp other = unordered(held, thread)) {
        if (reports) report(access, lane, address, other);
        has_raced = true;
      } else if (use == kWrite && held.is_set()) {
        const std::vector<Stamp>& stamps = sets_[held.set()].stamps;
        if (stamps.back().clock() < floor_ || stamps.size() > kLargeSet)
          replace(page.at(other_use, cell), stamps.back());
      }
    }
    Stamp& own = page.at(use, cell);
    if (use == kWrite) {
      has_raced |= check_store(access, lane, address, own, reports);
    } else if (synchronises && access.site.uses_result) {
      // Its result shows that the earlier atomics here have happened, as when the last block resets a counter.
      replace(own, {order_.now(), access.probe, thread});
    } else {
      add(own, {order_.now(), access.probe, thread});
    }
    reports = reports && !has_raced;
  }
  if (synchronises) order_.release(thread, address, cells.is_shared);
}

/// Says whether it races with another store.
bool RaceDetector::check_store(const Access& access, int lane, uintptr_t address, Stamp& cell, bool reports) {
  const uint32_t thread = access.thread(lane);
  const Stamp other = unordered(cell, thread);
  if (!other) {
    const Stamp last = cell.is_set() ? sets_[cell.set()].stamps.back() : cell;
    replace(cell, {order_.now(), access.probe, thread, overwritten_by(access, lane, last)});
    return false;
  }
  const bool is_same = changes_nothing(access, lane);
  const bool misses_earlier_value =
      other.overwrites() == Overwrites::InThread ||
      (other.overwrites() == Overwrites::InBlock && order_.block_of(other) != order_.running_block());
  const Stamp earlier(other.clock(), overwritten_[other.probe()], other.thread());
  if (reports)
    report(access, lane, address, is_same && misses_earlier_value ? earlier : other, is_same && !misses_earlier_value);
  const Stamp own(order_.now(), access.probe, thread);
  is_same ? add(cell, own) : replace(cell, own);
  return !is_same || misses_earlier_value;
}

/// A thread that clears a flag and then sets it has left the value that other threads store, but they still race.
Overwrites RaceDetector::overwritten_by(const Access& access, int lane, Stamp earlier) {
  if (earlier.clock() < std::max(floor_, order_.turn_begin())) return Overwrites::Nothing;
  const bool is_direct = earlier.clock() == order_.now();
  const Overwrites most = is_direct             ? Overwrites::InThread
                          : order_.has_fences() ? Overwrites::Nothing
                                                : Overwrites::InBlock;
  if (access.old_value(lane) == access.new_value(lane)) return std::min(most, earlier.overwrites());
  overwritten_[access.probe] = earlier.probe();
  return most;
}

void RaceDetector::report(const Access& access, int lane, uintptr_t address, Stamp other, bool stores_same_value) {
  report_({access, lane, address, other.probe(), other.thread(), order_.block_of(other), stores_same_value});
}

Stamp RaceDetector::unordered_in(const Set& set, uint32_t thread) const {
  if (set.stamps.back().clock() < floor_) return {};
  const auto found = std::find_if(set.stamps.begin(), set.stamps.end(), [&](Stamp s) { return !precedes(s, thread); });
  return found == set.stamps.end() ? Stamp() : *found;
}

void RaceDetector::add_to_others(Stamp& cell, Stamp access) {
  if (!cell.is_set()) {
    if (order_.precedes(cell, access.thread())) {
      cell = access;
      return;
    }
    if (order_.is_beyond_reach(cell)) return;
    if (free_sets_.empty()) {
      free_sets_.push_back(sets_.size());
      sets_.emplace_back();
    }
    Set& set = sets_[free_sets_.back()];
    set.cell = &cell;
    set.stamps.clear();
    set.stamps.push_back(cell);
    set.saturated_in = 0;
    set.prune_at = 2;
    cell = Stamp::of_set(free_sets_.back());
    free_sets_.pop_back();
  }
  Set& set = sets_[cell.set()];
  if (!std::exchange(set.is_recent, true)) recent_sets_.push_back(cell.set());
  if (set.stamps.size() >= set.prune_at) prune(set, access.thread());
  // Without fences, whoever follows two threads that cannot meet at a `syncwarp` has passed a barrier, and follows all.
  const auto is_stranger = [&](Stamp other) {
    const uint32_t group = order_.has_warp_barriers() ? kWarpSize : 1;
    return other.clock() >= epoch_ && other.thread() / group != access.thread() / group;
  };
  if (!order_.has_fences() && !set.stamps.empty() && is_stranger(set.stamps.back())) set.saturated_in = epoch_;
  set.stamps.push_back(access);
}

/// Drops what `thread`'s new access, or a later one of the same thread, can stand for.
void RaceDetector::prune(Set& set, uint32_t thread) const {
  std::erase_if(set.stamps, [&](Stamp stamp) { return precedes(stamp, thread); });
  if (set.stamps.size() > 2) {
    std::bitset<kMaxBlockThreads> seen;
    const auto is_repeated = [&](Stamp stamp) {
      if (stamp.clock() < order_.turn_begin()) return false;
      const bool was_seen = seen[stamp.thread()];
      seen[stamp.thread()] = true;
      return was_seen;
    };
    set.stamps.erase(set.stamps.begin(), std::remove_if(set.stamps.rbegin(), set.stamps.rend(), is_repeated).base());
  }
  set.prune_at = 2 * set.stamps.size() + 2;
}

void RaceDetector::replace(Stamp& cell, Stamp access) {
  if (cell.is_set()) [[unlikely]] {
    sets_[cell.set()].cell = nullptr;
    free_sets_.push_back(cell.set());
  }
  cell = access;
}

void RaceDetector::end_block() {
  for (const size_t number : recent_sets_) {
    Set& set = sets_[number];
    set.is_recent = false;
    if (set.cell == nullptr) continue;
    const auto own = std::partition_point(set.stamps.begin(), set.stamps.end(),
                                          [&](Stamp stamp) { return stamp.clock() < order_.block_begin(); });
    const auto lost = std::find_if(own, set.stamps.end(), [&](Stamp stamp) { return order_.is_beyond_reach(stamp); });
    if (lost != set.stamps.end()) replace(*set.cell, *lost);
  }
  recent_sets_.clear();
}

void RaceDetector::dissolve_sets() {
  for (const Set& set : sets_) {
    if (set.cell != nullptr) *set.cell = set.stamps.back();
  }
  sets_.clear();
  free_sets_.clear();
  recent_sets_.clear();
}

}  // namespace lanewise::checker
