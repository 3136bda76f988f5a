// What some work did to one array, kept short until somebody needs it in a shadow.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "checker/log.h"
#include "checker/shadow.h"

namespace lanewise::checker {

/// Takes the tracks that grow larger than a shadow would be, from several threads at once.
class Overflow {
 public:
  void move_to(Shadow& shadow, Period period);

 private:
  friend class Track;
  struct alignas(64) Part {
    std::mutex mutex;
    std::unique_ptr<Shadow> shadow;
  };
  static constexpr size_t kParts = 61;
  std::array<Part, kParts> parts_;
};

/// The accesses at one probe. Gangs of a block that follow each other at even steps share an entry.
class Track {
 public:
  /// Cells have `1 << shift` bytes. A lane's thread is `thread_step` after that of the lane before it.
  Track(instrument::ProbeId probe, Use use, int shift, uint32_t thread_step)
      : probe_(probe), use_(use), shift_(shift), thread_step_(thread_step) {}

  struct Gang {
    uint32_t block, thread, lanes;
  };
  /// Lane `k` used the cell `cell + k * stride`.
  void add(Gang gang, uintptr_t cell, int32_t stride) {
    if (!runs_.empty()) {
      Run& last = runs_.back();
      const auto distance = static_cast<int64_t>(cell - last.cell);
      if (last.count == 1) {
        last.cell_step = static_cast<int32_t>(distance);
        last.thread_step = static_cast<int16_t>(gang.thread - last.thread);
      }
      const bool follows = last.block == gang.block && last.stride == stride && last.count < INT32_MAX &&
                           distance == int64_t{last.cell_step} * last.count &&
                           gang.thread == last.thread_at(last.count);
      if (follows && (last.lanes == gang.lanes || vary_lanes(last, gang.lanes))) {
        ++last.count;
        return;
      }
    }
    runs_.push_back({cell, stride, gang.lanes, gang.block, static_cast<uint16_t>(gang.thread)});
  }
  /// Lane `k` used `cells[k]`.
  void add(Gang gang, const uintptr_t* cells);
  /// For a copy, which has no threads.
  void add_range(uintptr_t cell, size_t count);

  size_t bytes() const { return runs_.size() * sizeof(Run) + (masks_.size() + scattered_.size()) * sizeof(uint32_t); }
  /// Empties it. Each block of the work has one tick of the `period`.
  void move_to(Shadow& shadow, Period period);
  void move_to(Overflow& overflow, Period period);

  /// Gives the memory that earlier tracks have left back to the system.
  static void release_spares();

 private:
  struct Run {
    uintptr_t cell;
    int32_t stride;
    uint32_t lanes;  ///< 0 if each gang has its own in `masks_`.
    uint32_t block;
    uint16_t thread;
    int16_t thread_step = 0;
    int32_t cell_step = 0;
    uint32_t count = 1;

    uint32_t thread_at(uint32_t k) const { return thread + k * thread_step; }
  };

  /// Lets the latest run go on with other lanes, unless a new one would be shorter.
  bool vary_lanes(Run& run, uint32_t lanes);
  /// Calls `offer_stamp(cell, stamp)` for each access.
  void empty_into(auto&& offer_stamp, Period period);

  instrument::ProbeId probe_;
  Use use_;
  int shift_;
  uint32_t thread_step_;
  Log<Run> runs_;
  Log<uint32_t> masks_;
  /// For each gang: its block and lanes, its thread with the high bits that its cells share, and their low halves.
  Log<uint32_t> scattered_;
};

/// Names a first access to each cell, for each use. Tracks may overlap, and then the earliest block counts.
struct Trail {
  Period period;
  std::list<Track> tracks = {};

  size_t bytes() const;
};

/// Those of one queue in one array.
class Trails {
 public:
  /// It replaces one that has the same `coverage`, a hash of the cells and their uses. Moves all to `shadow` if they
  /// take more than `most_bytes`.
  void add(uint64_t coverage, Trail trail, Shadow& shadow, size_t most_bytes);
  void move_to(Shadow& shadow);

 private:
  std::unordered_map<uint64_t, Trail> trails_;
  size_t bytes_ = 0;
};

}  // namespace lanewise::checker
