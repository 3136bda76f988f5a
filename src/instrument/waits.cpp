#include "instrument/waits.h"

#include <algorithm>

namespace lanewise::instrument {

Waits::Waits(const std::vector<Probe>& probes, BlockListener& listener, uint32_t threads)
    : probes_(probes), listener_(listener), threads_(threads), warps_((threads + kWarpSize - 1) / kWarpSize) {}

void Waits::reset() {
  for (Warp& warp : warps_) {
    warp.exited = warp.at_barrier = warp.spinning = warp.meeting = warp.released = warp.behind = 0;
    warp.expected_before.fill(0);
  }
  if (threads_ % kWarpSize != 0) warps_.back().exited = ~0U << threads_ % kWarpSize;
  at_barriers_.clear();
}

void Waits::arrive(const Event& event) {
  warps_[event.warp].at_barrier |= event.mask;
  for (uint32_t left = event.mask; left != 0; left &= ~at_barriers_.back().mask) {
    const uint64_t iteration = event.operand(0, std::countr_zero(left));
    uint32_t alike = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) alike |= event.operand(0, lane) == iteration ? 1U << lane : 0;
    at_barriers_.push_back({event.probe, event.warp, alike & left, static_cast<uint32_t>(iteration)});
  }
}

/// The first lanes to depart show that the barrier has opened.
void Waits::depart(const Lanes& lanes) {
  if ((warps_[lanes.warp].at_barrier & lanes.mask) == 0) return;
  listener_.on_barrier(at_barriers_);
  for (Warp& warp : warps_) warp.at_barrier = 0;
  at_barriers_.clear();
}

void Waits::exit(const Lanes& lanes) {
  Warp& warp = warps_[lanes.warp];
  for_each_lane(lanes.mask, [&](int lane) { warp.expected_before[lane] = probes_[lanes.probe].first_alternative; });
  warp.exited |= lanes.mask;
}

uint32_t Waits::lanes_at(const Warp& warp, uint32_t among, ProbeId probe) {
  uint32_t found = 0;
  for_each_lane(among, [&](int lane) { found |= warp.probes[lane] == probe ? 1U << lane : 0; });
  return found;
}

uint32_t Waits::partners_of(const Warp& warp, int lane) const {
  const ir::Op op = probes_[warp.probes[lane]].op;
  uint32_t partners = 0;
  for_each_lane(warp.meeting & ~warp.released, [&](int other) {
    if (warp.masks[other] == warp.masks[lane] && probes_[warp.probes[other]].op == op) partners |= 1U << other;
  });
  return partners;
}

void Waits::release(uint32_t number, uint32_t partners) {
  Warp& warp = warps_[number];
  const int first = std::countr_zero(partners);
  uint32_t absent = warp.masks[first] & ~warp.exited & ~partners;
  for_each_lane(warp.masks[first] & warp.exited,
                [&](int lane) { absent |= warp.probes[first] < warp.expected_before[lane] ? 1U << lane : 0; });
  if (absent != 0) report_absent(number, partners, absent);
  if (probes_[warp.probes[first]].op == ir::Op::WarpBarrier)
    listener_.on_warp_barrier(number, partners | (warp.masks[first] & warp.exited));
  note_steps(warp, partners);
  warp.released |= partners;
  for_each_lane(partners, [&](int lane) { warp.masks[lane] = partners; });
}

/// Meeting from different lines is no fault. But if lanes skip one call and are then missed at the last, it is the
/// skipped one that the report should name.
void Waits::note_steps(Warp& warp, uint32_t partners) const {
  ProbeId earliest = UINT32_MAX, latest = 0;
  for_each_lane(partners, [&](int lane) {
    earliest = std::min(earliest, warp.probes[lane]);
    latest = std::max(latest, warp.probes[lane]);
  });
  if (earliest == latest || earliest >= probes_[latest].first_alternative) {
    warp.behind &= ~partners;
  } else if ((warp.behind & partners) == 0) {
    warp.behind = lanes_at(warp, partners, earliest);
    warp.fell_behind_at = earliest;
  }
}

void Waits::report_absent(uint32_t number, uint32_t partners, uint32_t absent) {
  const Warp& warp = warps_[number];
  const int first = std::countr_zero(partners);
  const ProbeId probe = (partners & ~warp.behind) == 0 ? warp.fell_behind_at : warp.probes[first];
  listener_.on_mask_error({{probe, number, partners}, warp.masks[first], absent});
}

void Waits::meet(const Event& event) {
  Warp& warp = warps_[event.warp];
  uint32_t strangers = 0;
  for_each_lane(event.mask & ~warp.meeting, [&](int lane) {
    warp.probes[lane] = event.probe;
    warp.masks[lane] = static_cast<uint32_t>(event.operand(0, lane));
    strangers |= ~warp.masks[lane] & 1U << lane;
  });
  if (strangers != 0) {
    listener_.on_mask_error({{event.probe, event.warp, strangers}, warp.masks[std::countr_zero(strangers)], 0});
    for_each_lane(strangers, [&](int lane) { warp.masks[lane] = strangers; });
  }
  warp.meeting |= event.mask;
  warp.released |= strangers;

  for (uint32_t left = event.mask & ~warp.released; left != 0;) {
    const int lane = std::countr_zero(left);
    const uint32_t partners = partners_of(warp, lane);
    left &= ~partners;
    if ((warp.masks[lane] & ~warp.exited & ~partners) == 0) release(event.warp, partners);
  }
  const uint32_t passing = event.mask & warp.released;
  for_each_lane(event.mask,
                [&](int lane) { event.answer(lane, (passing >> lane & 1) != 0 ? warp.masks[lane] : kWait); });
  warp.meeting &= ~passing;
  warp.released &= ~passing;
}

void Waits::spin(const Lanes& lanes, uint32_t held) {
  Warp& warp = warps_[lanes.warp];
  warp.spinning = (warp.spinning & ~lanes.mask) | held;
  for_each_lane(held, [&](int lane) { warp.probes[lane] = lanes.probe; });
}

bool Waits::break_up_meeting() {
  bool found = false;
  for (uint32_t number = 0; number < warps_.size(); ++number) {
    const Warp& warp = warps_[number];
    if (warp.meeting == 0) continue;
    // The earliest in the source: its lanes may be just those that the others wait for.
    int first = std::countr_zero(warp.meeting);
    for_each_lane(warp.meeting, [&](int lane) { first = warp.probes[lane] < warp.probes[first] ? lane : first; });
    const uint32_t partners = partners_of(warp, first), absent = warp.masks[first] & ~warp.exited & ~partners;
    if (partners == 0 || (warp.spinning != 0 && (absent & warp.at_barrier) == 0)) continue;
    release(number, partners);
    found = true;
  }
  return found;
}

std::vector<Lanes> Waits::spinning() const {
  std::vector<Lanes> found;
  for (uint32_t number = 0; number < warps_.size(); ++number) {
    const Warp& warp = warps_[number];
    for (uint32_t left = warp.spinning; left != 0; left &= ~found.back().mask) {
      const ProbeId probe = warp.probes[std::countr_zero(left)];
      found.push_back({probe, number, lanes_at(warp, left, probe)});
    }
  }
  return found;
}

}  // namespace lanewise::instrument
