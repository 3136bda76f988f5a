// Finds races between the threads of one launch.
#pragma once

#include <functional>
#include <vector>

#include "checker/shadow.h"
#include "checker/thread_order.h"
#include "instrument/listener.h"

namespace lanewise::checker {

/// A lane's access, and an earlier one that nothing orders it with.
struct Race {
  const instrument::Access& access;
  int lane;
  uintptr_t address;  ///< In the shadow.
  instrument::ProbeId other_probe;
  uint32_t other_thread;
  uint64_t other_block;
  bool stores_same_value;
};

/// A cell keeps each access that a later one could race with without also racing with another that it keeps. That is
/// usually one for each use. If it is more, the cell points to a set, which shrinks to one again as soon as it can.
class RaceDetector {
 public:
  /// Where a buffer's cells are.
  struct Cells {
    Shadow& shadow;
    uintptr_t base;
    int shift;
    bool is_shared;
  };

  RaceDetector(ThreadOrder& order, size_t probes, std::function<void(const Race&)> report);
  RaceDetector(const RaceDetector&) = delete;
  RaceDetector& operator=(const RaceDetector&) = delete;
  ~RaceDetector() { dissolve_sets(); }

  void check(const instrument::Access& access, const Cells& cells);
  /// For memory that the launch only reads.
  void record_reads(const instrument::Access& access, const Cells& cells) const;

  /// After `ThreadOrder::end_block`.
  void end_block();
  /// For when all accesses so far are ordered before all later ones.
  void dissolve_sets();

 private:
  struct Set {
    Stamp* cell = nullptr;      ///< Null if the set is free.
    std::vector<Stamp> stamps;  ///< The oldest first.
    /// The epoch in which every thread was found to race with one of them, so that there is no need for more.
    Clock saturated_in = 0;
    size_t prune_at = 0;
    bool is_recent = false;
  };

  /// Deals with the usual lanes, whose cells hold nothing that needs thought, and hands the others to `check_lane`.
  template <Use kUse>
  void check_lanes(const instrument::Access& access, const Cells& cells);
  void check_lane(const instrument::Access& access, const Cells& cells, int lane);
  bool check_store(const instrument::Access& access, int lane, uintptr_t address, Stamp& cell, bool reports);
  Stamp::Overwrites overwritten_by(const instrument::Access& access, int lane, Stamp earlier);
  void report(const instrument::Access& access, int lane, uintptr_t address, Stamp other,
              bool stores_same_value = false);

  bool precedes(Stamp stamp, uint32_t thread) const { return stamp.clock() < floor_ || order_.precedes(stamp, thread); }
  /// One of the cell's accesses that does not precede what `thread` does now, if there is any.
  Stamp unordered(Stamp cell, uint32_t thread) const {
    if (cell.clock() < floor_) return {};
    if (cell.is_set()) return unordered_in(sets_[cell.set()], thread);
    return order_.precedes(cell, thread) ? Stamp() : cell;
  }
  Stamp unordered_in(const Set& set, uint32_t thread) const;

  void add(Stamp& cell, Stamp access) {
    if (cell.clock() < floor_) {
      cell = access;
    } else if (!cell.is_set() || sets_[cell.set()].saturated_in != epoch_) {
      add_to_others(cell, access);
    }
  }
  void add_to_others(Stamp& cell, Stamp access);
  void prune(Set& set, uint32_t thread) const;
  void replace(Stamp& cell, Stamp access);

  ThreadOrder& order_;
  std::function<void(const Race&)> report_;
  Clock floor_ = 0, epoch_ = 0;  ///< For the access being checked.
  std::vector<Set> sets_;
  std::vector<size_t> free_sets_, recent_sets_;
  /// For each store, the last that it was seen to overwrite with another value.
  std::vector<instrument::ProbeId> overwritten_;
};

}  // namespace lanewise::checker
