// What one worker knows of the blocks that it has run.
#pragma once

#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "checker/screen/handover.h"
#include "checker/screen/regions.h"
#include "checker/screen/visits.h"
#include "checker/trail.h"
#include "instrument/crew.h"

namespace lanewise::checker {

/// What the workers of a launch share.
struct Screening {
  const instrument::Launch& launch;
  const instrument::Tapped& tapped;
  instrument::Crew& crew;
  Regions regions;
  Period period;
  Backup backup = {};
  Overflow overflow = {};
};

class AccessTap;
class HandoverTap;
class MeetingTap;

class Worker {
 public:
  Worker(Screening& screening, Slabs& slabs);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// Until no block is left.
  void run(int number, int workers);

  const Marks& marks(size_t region) const { return places_[region].marks; }
  struct Listed {
    uintptr_t number;
    const Marks::Page* page;
  };
  /// After the run, the pages of global memory are dealt into a share for each worker, by their numbers.
  std::span<const Listed> share_of(size_t region, int share) const;
  /// Of the access at this site. Null if it never happened.
  Track* track(size_t site);

 private:
  friend class AccessTap;
  friend class HandoverTap;
  friend class MeetingTap;

  struct Place {
    Marks marks;
    uintptr_t unwritten = 0;  ///< Of shared memory: how many cells.
    std::vector<Listed> listed = {};
    std::vector<size_t> share_begins = {};  ///< In `listed`, and then its end.
  };
  struct Warp {
    uint32_t exited = 0;  ///< With the lanes past the block's end.
    /// Of a lane that has ended: it is not missed at the warp operations from this probe on.
    std::array<instrument::ProbeId, kWarpSize> expected_before = {};
  };
  struct Arrival {
    int64_t epoch = -1, iteration = 0;
    instrument::ProbeId probe = 0;
  };

  void begin_block(uint64_t block);
  static void deal_pages(Place& place, int shares);
  void doubt() { screening_.crew.stop(); }

  Screening& screening_;
  Arena arena_;
  Visits visits_;
  Handover handover_;
  uint32_t block_ = 0;
  std::vector<Place> places_;  ///< One for each region.
  std::vector<Warp> warps_;    ///< Empty if no thread's end matters.
  Arrival arrival_;
  std::vector<std::unique_ptr<AccessTap>> accesses_;  ///< One for each site, or null.
  std::vector<std::unique_ptr<MeetingTap>> meetings_;
  std::vector<std::unique_ptr<HandoverTap>> handovers_;
  std::vector<cpu::Tap*> taps_;
  std::exception_ptr error_;  ///< Of a tap, which cannot throw.
};

}  // namespace lanewise::checker
