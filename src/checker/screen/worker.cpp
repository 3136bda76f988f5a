#include "checker/screen/worker.h"

#include <algorithm>
#include <numeric>

#include "checker/screen/access_tap.h"

namespace lanewise::checker {

using instrument::TapKind;

/// Hears the taps that are not about memory.
class MeetingTap final : public cpu::Tap {
 public:
  MeetingTap(Worker& worker, const instrument::TapSite& site)
      : cpu::Tap{on_linear, on_scattered}, worker_(worker), site_(site) {}

 private:
  static bool on_linear(Tap* self, uint32_t lanes, uint32_t thread, int64_t epoch, int64_t first,
                        int64_t stride) noexcept {
    auto& tap = *static_cast<MeetingTap*>(self);
    if (stride == 0) {
      tap.hear(lanes, thread / kWarpSize, epoch, first);
      return false;
    }
    std::array<int64_t, kWarpSize> positions = {};
    for (int lane = 0; lane < kWarpSize; ++lane)
      positions[lane] = static_cast<int64_t>(first + static_cast<uint64_t>(stride) * lane);
    return on_scattered(self, lanes, thread, epoch, positions.data());
  }

  static bool on_scattered(Tap* self, uint32_t lanes, uint32_t thread, int64_t epoch,
                           const int64_t* positions) noexcept {
    while (lanes != 0) {
      const int64_t position = positions[std::countr_zero(lanes)];
      uint32_t alike = 0;
      instrument::for_each_lane(lanes, [&](int lane) { alike |= positions[lane] == position ? 1U << lane : 0; });
      static_cast<MeetingTap*>(self)->hear(alike, thread / kWarpSize, epoch, position);
      lanes &= ~alike;
    }
    return false;
  }

  /// For the lanes that have the same `position`. A kernel with warp operations has warps for gangs.
  void hear(uint32_t lanes, uint32_t warp, int64_t epoch, int64_t position) const {
    switch (site_.kind) {
      case TapKind::Arrive: return arrive({epoch, position, site_.probe});
      case TapKind::Warp: return meet(lanes, warp, static_cast<uint32_t>(position));
      case TapKind::Exit: return exit(lanes, worker_.warps_[warp]);
      default: return worker_.doubt();
    }
  }

  const instrument::Probe& probe() const { return worker_.screening_.launch.kernel->probes[site_.probe]; }

  void arrive(Worker::Arrival arrival) const {
    const Worker::Arrival last = std::exchange(worker_.arrival_, arrival);
    if (last.epoch == arrival.epoch && (last.probe != arrival.probe || last.iteration != arrival.iteration))
      worker_.doubt();
  }

  void exit(uint32_t lanes, Worker::Warp& warp) const {
    warp.exited |= lanes;
    instrument::for_each_lane(lanes, [&](int lane) { warp.expected_before[lane] = probe().first_alternative; });
  }

  void meet(uint32_t lanes, uint32_t number, uint32_t mask) const {
    const Worker::Warp& warp = worker_.warps_[number];
    bool is_right = (mask & ~warp.exited) == lanes;
    instrument::for_each_lane(mask & warp.exited,
                              [&](int lane) { is_right &= site_.probe >= warp.expected_before[lane]; });
    if (!is_right) worker_.doubt();
    const uint32_t threads = worker_.screening_.launch.block.count() - number * kWarpSize;
    const uint32_t unnamed = threads >= kWarpSize ? ~mask : ~mask & ((1U << threads) - 1);
    if (probe().op == ir::Op::WarpBarrier && unnamed == 0) worker_.visits_.pass_warp_barrier(number);
  }

  Worker& worker_;
  instrument::TapSite site_;
};

/// Hears the fences and the atomics by which blocks hand work on.
class HandoverTap final : public cpu::Tap {
 public:
  HandoverTap(Worker& worker, const instrument::TapSite& site)
      : cpu::Tap{on_linear, on_scattered},
        worker_(worker),
        site_(site),
        thread_step_(worker.screening_.crew.thread_step()) {}

 private:
  static bool on_linear(Tap* self, uint32_t lanes, uint32_t thread, int64_t epoch, int64_t first,
                        int64_t stride) noexcept {
    return static_cast<HandoverTap*>(self)->hear(
        lanes, thread, epoch, [&](int lane) { return first + static_cast<uint64_t>(stride) * lane; });
  }
  static bool on_scattered(Tap* self, uint32_t lanes, uint32_t thread, int64_t epoch, const int64_t* offsets) noexcept {
    return static_cast<HandoverTap*>(self)->hear(lanes, thread, epoch,
                                                 [&](int lane) { return static_cast<uint64_t>(offsets[lane]); });
  }

  bool hear(uint32_t lanes, uint32_t first_thread, int64_t epoch, auto&& offset_of) const {
    const Screening& screening = worker_.screening_;
    const instrument::Probe& probe = screening.launch.kernel->probes[site_.probe];
    instrument::for_each_lane(lanes, [&](int lane) {
      const uint32_t thread = first_thread + lane * thread_step_;
      if (site_.kind == TapKind::Fence) return worker_.handover_.fence(thread, epoch);
      const uintptr_t address = screening.regions.addresses[site_.buffer] + offset_of(lane) * probe.unit;
      worker_.handover_.atomic(thread, epoch, address, probe.uses_result);
    });
    return false;
  }

  Worker& worker_;
  instrument::TapSite site_;
  uint32_t thread_step_;
};

Worker::Worker(Screening& screening, Slabs& slabs)
    : screening_(screening),
      arena_(slabs),
      visits_(std::ranges::any_of(screening.launch.kernel->probes,
                                  [](const instrument::Probe& probe) { return probe.op == ir::Op::WarpBarrier; })),
      places_(screening.regions.all.size(), {Marks(arena_)}) {
  for (const instrument::TapSite& site : screening.tapped.sites) {
    if (site.kind == TapKind::Access || site.kind == TapKind::Lookup) {
      taps_.push_back(accesses_.emplace_back(std::make_unique<AccessTap>(*this, site)).get());
      continue;
    }
    accesses_.emplace_back();
    if (site.kind == TapKind::Fence || site.kind == TapKind::Handover) {
      taps_.push_back(handovers_.emplace_back(std::make_unique<HandoverTap>(*this, site)).get());
      continue;
    }
    taps_.push_back(meetings_.emplace_back(std::make_unique<MeetingTap>(*this, site)).get());
    if (site.kind == TapKind::Warp || site.kind == TapKind::Exit)
      warps_.resize((screening.launch.block.count() + kWarpSize - 1) / kWarpSize);
  }
}

Worker::~Worker() = default;

void Worker::run(int number, int workers) {
  screening_.crew.run_blocks(number, workers, taps_.data(), [this](uint64_t block) { begin_block(block); });
  if (error_) std::rethrow_exception(error_);
  for (size_t k = 0; k < places_.size(); ++k) {
    if (!screening_.regions.all[k].is_shared) deal_pages(places_[k], workers);
  }
}

void Worker::deal_pages(Place& place, int shares) {
  // Neighbours stay together, and pages at even steps are spread.
  const auto share_of = [&](const Marks::Page* page) {
    return static_cast<uint32_t>(page->number / 8 * 0x9E3779B9) * static_cast<uint64_t>(shares) >> 32;
  };
  std::vector<size_t>& begins = place.share_begins;
  begins.resize(shares + 1);
  for (const Marks::Page* page : place.marks.pages()) ++begins[share_of(page)];
  std::partial_sum(begins.begin(), begins.end(), begins.begin());
  place.listed.resize(begins.back());
  for (const Marks::Page* page : std::views::reverse(place.marks.pages()))
    place.listed[--begins[share_of(page)]] = {page->number, page};
}

std::span<const Worker::Listed> Worker::share_of(size_t region, int share) const {
  const Place& place = places_[region];
  if (place.listed.empty()) return {};
  return std::span(place.listed).first(place.share_begins[share + 1]).subspan(place.share_begins[share]);
}

Track* Worker::track(size_t site) { return accesses_[site] ? accesses_[site]->track() : nullptr; }

void Worker::begin_block(uint64_t block) {
  block_ = static_cast<uint32_t>(block);
  visits_.begin_block();
  if (screening_.tapped.hands_over) handover_.begin_block();
  arrival_ = {};
  for (size_t k = 0; k < places_.size(); ++k) {
    const Region& region = screening_.regions.all[k];
    if (!region.is_shared) continue;
    places_[k].unwritten = region.cells();
    for (Marks::Page* page : places_[k].marks.pages()) page->lines = {};
  }
  if (warps_.empty()) return;
  for (Warp& warp : warps_) warp.exited = 0;
  if (const uint64_t rest = screening_.launch.block.count() % kWarpSize) warps_.back().exited = ~0U << rest;
}

}  // namespace lanewise::checker
