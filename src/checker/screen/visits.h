// Whether the accesses of the running block may race with each other, or with those of the worker's earlier blocks.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "checker/screen/marks.h"

namespace lanewise::checker {

/// It knows barriers and the `syncwarp` of a whole warp, and doubts whatever else might order two accesses.
class Visits {
 public:
  explicit Visits(bool has_warp_barriers) : has_warp_barriers_(has_warp_barriers) {}

  void begin_block() { count_ = 0; }
  void pass_warp_barrier(uint32_t warp) { warp_barriers_[warp] = ++time_; }

  /// Cell `k` of the line is used by thread `base + k * step`.
  struct Threads {
    int32_t base, step;
    bool operator==(const Threads&) const = default;
  };

  /// Says whether it is surely no race, and comes before the line is marked. The block has passed `epoch` barriers, and
  /// the lanes are of the warp of `thread` if that matters. They follow what earlier blocks did to the `known` cells.
  [[gnu::always_inline]] bool add(Line& line, Use use, uint32_t cells, Threads threads, int64_t epoch, uint32_t thread,
                                  Uses known) {
    Visit& visit = visit_of(line, epoch);
    if ((cells & visit.before.without(known).against(use)) != 0) return false;
    if (has_warp_barriers_) catch_up(visit, thread / kWarpSize);
    if (visit.in_epoch.any() == 0) {
      visit.threads = threads;
      visit.is_regular = true;
    } else if (!visit.is_regular && (cells & (cells - 1)) == 0 && (cells & visit.in_epoch.any()) == 0) {
      const int cell = std::countr_zero(cells);
      visit.owners[cell] = static_cast<uint16_t>(threads.base + cell * threads.step);
    } else if ((!visit.is_regular || visit.threads != threads) && !claim(visit, use, cells, threads)) {
      return false;
    }
    visit.in_epoch.of[use] |= cells;
    visit.recent.of[use] |= cells;
    return true;
  }

 private:
  /// An owner is a thread, or one of these. The first is added to some thread of the warp.
  static constexpr uint16_t kSeveralLanes = kMaxBlockThreads, kSeveralWarps = 2 * kMaxBlockThreads;

  /// What the running block has done to one line.
  struct Visit {
    const Line* line;
    int64_t epoch;
    uint64_t time;
    Uses before;    ///< By earlier blocks,
    Uses in_epoch;  ///< since the last barrier,
    Uses recent;    ///< and since the last `syncwarp` of each cell's owner.
    Threads threads;
    bool is_regular;  ///< Then `threads` gives the owners.
    std::array<uint16_t, kLineCells> owners;
  };

  Visit& visit_of(Line& line, int64_t epoch) {
    if (line.visit >= count_ || visits_[line.visit].line != &line) {
      if (count_ == visits_.size()) grow();
      Visit& fresh = visits_[line.visit = count_++];
      fresh.line = &line;
      fresh.epoch = -1;
      fresh.before = line.seen;
    }
    Visit& visit = visits_[line.visit];
    if (visit.epoch != epoch) {
      visit.epoch = epoch;
      visit.time = time_;
      visit.in_epoch = visit.recent = {};
    }
    return visit;
  }
  void grow();
  static void list_owners(Visit& visit);
  void catch_up(Visit& visit, uint32_t warp) const;
  static bool claim(Visit& visit, Use use, uint32_t cells, Threads threads);

  bool has_warp_barriers_;
  std::vector<Visit> visits_;
  uint32_t count_ = 0;
  uint64_t time_ = 0;  ///< Ticks at each `syncwarp`.
  std::array<uint64_t, kMaxBlockThreads / kWarpSize> warp_barriers_ = {};
};

}  // namespace lanewise::checker
