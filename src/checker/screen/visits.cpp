#include "checker/screen/visits.h"

#include "instrument/listener.h"

namespace lanewise::checker {

void Visits::grow() { visits_.resize(visits_.size() + visits_.size() / 2 + 64); }

void Visits::list_owners(Visit& visit) {
  if (!std::exchange(visit.is_regular, false)) return;
  const auto [base, step] = visit.threads;
  for (int cell = 0; cell < static_cast<int>(kLineCells); ++cell)
    visit.owners[cell] = static_cast<uint16_t>(base + cell * step);
}

void Visits::catch_up(Visit& visit, uint32_t warp) const {
  if (std::exchange(visit.time, time_) >= warp_barriers_[warp] || visit.recent.any() == 0) return;
  list_owners(visit);
  uint32_t ordered = 0;
  instrument::for_each_lane(visit.recent.any(), [&](int cell) {
    const uint32_t owner = visit.owners[cell];
    if (owner != kSeveralWarps && owner % kSeveralLanes / kWarpSize == warp) ordered |= 1U << cell;
  });
  for (uint32_t& cells : visit.recent.of) cells &= ~ordered;
}

bool Visits::claim(Visit& visit, Use use, uint32_t cells, Threads threads) {
  list_owners(visit);
  const uint32_t held = visit.in_epoch.any();
  for (uint32_t left = cells; left != 0; left &= left - 1) {
    const int cell = std::countr_zero(left);
    const uint32_t bit = 1U << cell, thread = threads.base + cell * threads.step;
    uint16_t& owner = visit.owners[cell];
    if ((held & bit) == 0) {
      owner = static_cast<uint16_t>(thread);
    } else if (owner != thread) {
      const bool is_same_warp = owner != kSeveralWarps && owner % kSeveralLanes / kWarpSize == thread / kWarpSize;
      if (((is_same_warp ? visit.recent : visit.in_epoch).against(use) & bit) != 0) return false;
      const bool has_company = (visit.recent.any() & bit) != 0;
      owner = is_same_warp ? static_cast<uint16_t>(thread + (has_company ? kSeveralLanes : 0)) : kSeveralWarps;
    }
  }
  return true;
}

}  // namespace lanewise::checker
