#include "checker/screen/access_tap.h"

#include <algorithm>

namespace lanewise::checker {
namespace {

constexpr int64_t kLongestStride = 1 << 26;
constexpr size_t kHarmlessTrackBytes = 1 << 20;

/// For each short stride, a bit at each of its multiples.
constexpr std::array<uint32_t, 17> kCombs = [] {
  std::array<uint32_t, 17> combs = {};
  for (size_t stride = 1; stride < combs.size(); ++stride) {
    for (size_t cell = 0; cell < kLineCells; cell += stride) combs[stride] |= 1U << cell;
  }
  return combs;
}();

const instrument::Probe& probe_at(const Screening& screening, const instrument::TapSite& site) {
  return screening.launch.kernel->probes[site.probe];
}

/// Of lanes that all use the same cells, these two show whether they are several threads, and of several warps.
uint32_t outermost(uint32_t lanes) { return (lanes & -lanes) | std::bit_floor(lanes); }

}  // namespace

AccessTap::AccessTap(Worker& worker, const instrument::TapSite& site)
    : cpu::Tap{},
      worker_(worker),
      region_(worker.screening_.regions.all[worker.screening_.regions.of_buffer[site.buffer]]),
      place_(worker.places_[worker.screening_.regions.of_buffer[site.buffer]]),
      address_(worker.screening_.regions.addresses[site.buffer]),
      shift_(region_.shift),
      thread_step_(static_cast<int32_t>(worker.screening_.crew.thread_step())),
      use_(use_of(probe_at(worker.screening_, site).kind)),
      is_store_(use_ == kWrite),
      needs_written_(!is_store_ && !region_.fresh.empty()),
      saves_(use_ != kRead && !region_.is_shared),
      is_tracked_(!worker.screening_.regions.is_waited_for),
      track_(site.probe, use_, shift_, thread_step_) {
  const instrument::Probe& probe = probe_at(worker.screening_, site);
  if (std::ranges::count(region_.agreeing, &probe) != 0) use_ = kAtomic;
  const runtime::Bounds bounds = worker.screening_.launch.buffers[site.buffer].bounds;
  unit_shift_ = std::countr_zero(probe.unit);
  const int64_t lowest = (bounds.begin + probe.unit - 1) >> unit_shift_;
  lowest_ = lowest;
  count_ = std::max<int64_t>(((bounds.end - size_of(probe.type)) >> unit_shift_) - lowest + 1, 0);
  parts_ = size_of(probe.type) >> shift_;
  base_cell_ = address_ >> shift_;
  is_plain_ = parts_ == 1 && unit_shift_ == shift_ && base_cell_ << shift_ == address_;
  if (is_plain_ && count_ >= kWarpSize) plain_count_ = count_ - (kWarpSize - 1);
  most_track_bytes_ =
      kHarmlessTrackBytes + std::min<size_t>(count_, size_t{1} << 30) * sizeof(Stamp) / worker.screening_.crew.size();

  if (region_.is_shared) {
    site.kind == instrument::TapKind::Lookup ? choose<Mode::Lookup>() : choose<Mode::Shared>();
  } else if (region_.may_race) {
    worker.screening_.tapped.hands_over ? choose<Mode::Handed>() : choose<Mode::Global>();
  } else {
    saves_ || needs_written_ || is_tracked_ || region_.has_company ? choose<Mode::Mark>() : choose<Mode::Ignore>();
  }
}

template <AccessTap::Mode kMode>
void AccessTap::choose() {
  linear = hear_run<kMode>;
  if (kMode == Mode::Mark) {
    linear = [](Tap* self, uint32_t lanes, uint32_t thread, int64_t epoch, int64_t first, int64_t stride) noexcept {
      if (static_cast<AccessTap*>(self)->is_old_news(lanes, first, stride)) return false;
      return hear_run<kMode>(self, lanes, thread, epoch, first, stride);
    };
  }
  scattered = [](Tap* self, uint32_t lanes, uint32_t thread, int64_t epoch, const int64_t* offsets) noexcept {
    auto& tap = *static_cast<AccessTap*>(self);
    if (kMode == Mode::Mark) lanes = tap.skip_old_news(lanes, offsets);
    if (kMode == Mode::Mark && lanes == 0) return false;
    return tap.answer<kMode>({lanes, thread, epoch},
                             [&] { tap.add_scattered<kMode>({lanes, thread, epoch}, offsets); });
  };
}

template <AccessTap::Mode kMode>
[[gnu::noinline]] bool AccessTap::hear_run(Tap* self, uint32_t lanes, uint32_t thread, int64_t epoch, int64_t first,
                                           int64_t stride) noexcept {
  auto& tap = *static_cast<AccessTap*>(self);
  if (kMode == Mode::Mark && static_cast<uint64_t>(stride) > 1)
    tap.recent_[first % tap.recent_.size()] = {first, stride, lanes};
  const Call marked = {stride == 0 ? outermost(lanes) : lanes, thread, epoch};
  return tap.answer<kMode>({lanes, thread, epoch}, [&] { tap.add_run<kMode>(marked, first, stride); });
}

[[gnu::always_inline]] inline bool AccessTap::is_old_news(uint32_t lanes, int64_t first, int64_t stride) const {
  if (static_cast<uint64_t>(stride) > 1) return recent_[first % recent_.size()] == Strided{first, stride, lanes};
  const uintptr_t cell = base_cell_ + first;
  if (cell / kMarkedPageCells != page_number_) return false;
  const Line* line = &page_->lines[cell / kLineCells % kPageLines];
  if (stride == 0) return is_plain_ && is_inside(first) && (line->seen.of[use_] >> cell % kLineCells & 1) != 0;
  if (static_cast<uint64_t>(first) - lowest_ >= plain_count_) return false;
  const uint64_t next = line != &page_->lines.back() ? line[1].seen.of[use_] : 0;
  return (lanes & ~((next << kLineCells | line->seen.of[use_]) >> cell % kLineCells)) == 0;
}

[[gnu::always_inline]] inline uint32_t AccessTap::skip_old_news(uint32_t lanes, const int64_t* offsets) const {
  if (!is_plain_ || page_ == nullptr) return lanes;
  const Marks::Page* page = page_;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int64_t offset = offsets[std::countr_zero(lanes)];
    const uintptr_t cell = base_cell_ + offset;
    if (cell / kMarkedPageCells != page->number) page = place_.marks.find(cell / kMarkedPageCells);
    if (page == nullptr || !is_inside(offset)) break;
    if ((page->lines[cell / kLineCells % kPageLines].seen.of[use_] >> cell % kLineCells & 1) == 0) break;
  }
  return lanes;
}

bool AccessTap::has_marked(uint32_t lanes, uintptr_t cell, int64_t stride) {
  // It takes in the idle lanes between the first and the last, which is only stricter.
  const uintptr_t last = cell + (std::bit_width(lanes) - 1) * stride;
  const uint32_t comb = kCombs[stride];
  for (cell += std::countr_zero(lanes) * stride;;) {
    uint32_t cells = comb << cell % kLineCells;
    const bool is_last = cell / kLineCells == last / kLineCells;
    if (is_last) cells &= (2U << last % kLineCells) - 1;
    if ((cells & ~line_of(cell).seen.of[use_]) != 0) return false;
    if (is_last) return true;
    cell += std::bit_width(cells) - 1 - cell % kLineCells + stride;
  }
}

template <AccessTap::Mode kMode>
[[gnu::always_inline]] inline bool AccessTap::answer(Call call, auto&& work) noexcept {
  if (kMode == Mode::Handed) tell_handover(call);
  try {
    work();
  } catch (...) {
    worker_.error_ = std::current_exception();
    worker_.doubt();
  }
  return kMode == Mode::Lookup && place_.unwritten == 0;
}

void AccessTap::tell_handover(Call call) {
  has_received_ = true;
  instrument::for_each_lane(call.lanes, [&](int lane) {
    const uint32_t thread = call.thread + lane * thread_step_;
    if (use_ != kAtomic) worker_.handover_.access(thread, call.epoch);
    has_received_ &= worker_.handover_.has_received(thread, call.epoch);
  });
}

Uses AccessTap::received(uintptr_t cell) const {
  Uses known;
  if (!has_received_) return known;
  known.of[kRead] = known.of[kWrite] = UINT32_MAX;
  const uintptr_t flag = worker_.handover_.address() >> shift_;
  if (flag / kLineCells == cell / kLineCells) known.of[kAtomic] = 1U << flag % kLineCells;
  return known;
}

void AccessTap::turn_to(uintptr_t page) {
  Marks::Page& next = place_.marks.page(page);
  if (saves_ && next.saved == nullptr) next.saved = worker_.screening_.backup.save(region_, page, worker_.arena_);
  page_ = &next;
  page_number_ = page;
}

void AccessTap::limit_track() {
  // Measuring it takes as long as adding to it.
  if (++additions_ == 0 && track_.bytes() > most_track_bytes_) [[unlikely]] {
    track_.move_to(worker_.screening_.overflow, worker_.screening_.period);
  }
}

template <AccessTap::Mode kMode>
[[gnu::always_inline]] inline uint32_t AccessTap::mark(uintptr_t cell, uint32_t cells, Visits::Threads threads,
                                                       Call call) {
  if (kMode == Mode::Ignore) return 0;
  Line& line = line_of(cell);
  const uint32_t unwritten = cells & ~line.seen.of[kWrite];
  if (kMode == Mode::Global || kMode == Mode::Handed || kMode == Mode::Shared) {
    const Uses known = kMode == Mode::Handed ? received(cell) : Uses();
    if (!worker_.visits_.add(line, use_, cells, threads, call.epoch, call.thread, known)) worker_.doubt();
  }
  if (kMode == Mode::Lookup || kMode == Mode::Shared) {
    if (unwritten == 0) return 0;
    if (!is_store_) worker_.doubt();
    line.seen.of[kWrite] |= cells;
    place_.unwritten -= std::popcount(unwritten);
    return 0;
  }
  const uint32_t news = cells & ~line.seen.of[use_];
  if (news == 0) return 0;
  line.seen.of[use_] |= cells;
  if (needs_written_ && !region_.had_written(cell - cell % kLineCells, news & unwritten)) worker_.doubt();
  return news;
}

template <AccessTap::Mode kMode>
[[gnu::always_inline]] inline void AccessTap::add_run(Call call, int64_t first, int64_t stride) {
  const int low = std::countr_zero(call.lanes), high = std::bit_width(call.lanes) - 1;
  const auto offset_of = [&](int lane) { return static_cast<int64_t>(first + static_cast<uint64_t>(stride) * lane); };
  const uintptr_t address = address_of(offset_of(low)), distance = static_cast<uintptr_t>(stride) << unit_shift_;
  if (static_cast<uint64_t>(stride) + kLongestStride > 2 * kLongestStride || !is_inside(offset_of(low)) ||
      !is_inside(offset_of(high)) || parts_ != 1 || ((address | distance) & ((1U << shift_) - 1)) != 0) [[unlikely]] {
    return add_irregular<kMode>(call, first, stride);
  }
  if (kMode == Mode::Ignore) return;
  const uintptr_t cell = address >> shift_;
  const int64_t step = static_cast<int64_t>(distance) >> shift_;
  uint32_t news = 0;
  if (step == 1) {
    const auto skipped = static_cast<int>(cell % kLineCells);
    const uint64_t cells = uint64_t{call.lanes >> low} << skipped;
    Visits::Threads threads = {static_cast<int32_t>(call.thread) + (low - skipped) * thread_step_, thread_step_};
    uint64_t new_cells = mark<kMode>(cell, static_cast<uint32_t>(cells), threads, call);
    if (cells >> kLineCells != 0) {
      threads.base += static_cast<int32_t>(kLineCells) * thread_step_;
      new_cells |= uint64_t{mark<kMode>(cell + kLineCells, cells >> kLineCells, threads, call)} << kLineCells;
    }
    news = static_cast<uint32_t>(new_cells >> skipped << low);
  } else if (step == 0 && (kMode == Mode::Mark || kMode == Mode::Lookup)) {
    news = mark<kMode>(cell, 1U << cell % kLineCells, {}, call) != 0 ? 1U << low : 0;
  } else {
    return add_strided<kMode>(call, cell - low * step, step);
  }
  if (news == 0 || !is_tracked_) return;
  track_.add({worker_.block_, call.thread, news}, cell - low * step, static_cast<int32_t>(step));
  limit_track();
}

template <AccessTap::Mode kMode>
[[gnu::noinline]] void AccessTap::add_strided(Call call, uintptr_t cell, int64_t stride) {
  if (kMode == Mode::Mark && stride > 0 && stride < std::ssize(kCombs) && has_marked(call.lanes, cell, stride)) return;
  uint32_t news = 0;
  for (uint32_t left = call.lanes; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    const uintptr_t own = cell + lane * stride;
    const Visits::Threads thread = {static_cast<int32_t>(call.thread) + lane * thread_step_, 0};
    if (mark<kMode>(own, 1U << own % kLineCells, thread, call) != 0) news |= 1U << lane;
  }
  if (news == 0 || !is_tracked_) return;
  track_.add({worker_.block_, call.thread, news}, cell, static_cast<int32_t>(stride));
  limit_track();
}

template <AccessTap::Mode kMode>
[[gnu::noinline]] void AccessTap::add_irregular(Call call, int64_t first, int64_t stride) {
  std::array<int64_t, kWarpSize> offsets;  // NOLINT(*-member-init)
  for (int lane = 0; lane < kWarpSize; ++lane)
    offsets[lane] = static_cast<int64_t>(first + static_cast<uint64_t>(stride) * lane);
  add_scattered<kMode>(call, offsets.data());
}

template <AccessTap::Mode kMode>
void AccessTap::add_scattered(Call call, const int64_t* offsets) {
  std::array<uintptr_t, kWarpSize> cells;  // NOLINT(*-member-init)
  uint32_t outside = 0, misaligned = 0;
  uint32_t alike = call.lanes;
  while (alike != 0 && offsets[std::countr_zero(alike)] == offsets[std::countr_zero(call.lanes)]) alike &= alike - 1;
  if (alike == 0) call.lanes = outermost(call.lanes);
  for (uint32_t left = call.lanes; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    const uintptr_t address = address_of(offsets[lane]);
    cells[lane] = address >> shift_;
    if (!is_inside(offsets[lane])) [[unlikely]] {
      outside |= 1U << lane;
    } else if (cells[lane] << shift_ != address) [[unlikely]] {
      misaligned |= 1U << lane;
    }
  }
  if (outside != 0 || (misaligned != 0 && kMode != Mode::Ignore)) worker_.doubt();
  if (kMode == Mode::Ignore) return;
  // The lanes that are inside go ahead even so, and what they change must be put back.
  call.lanes &= ~outside;
  add_cells<kMode>(call, cells.data());
  for (uint32_t part = 1; part < parts_ + (misaligned != 0 ? 1 : 0); ++part) {
    if (part == parts_) call.lanes = misaligned;
    instrument::for_each_lane(call.lanes, [&](int lane) { ++cells[lane]; });
    add_cells<kMode>(call, cells.data());
  }
}

template <AccessTap::Mode kMode>
void AccessTap::add_cells(Call call, const uintptr_t* cells) {
  uint32_t news = 0;
  for (uint32_t left = call.lanes; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    const Visits::Threads thread = {static_cast<int32_t>(call.thread) + lane * thread_step_, 0};
    if (mark<kMode>(cells[lane], 1U << cells[lane] % kLineCells, thread, call) != 0) news |= 1U << lane;
  }
  if (news == 0 || !is_tracked_) return;
  track_.add({worker_.block_, call.thread, news}, cells);
  limit_track();
}

}  // namespace lanewise::checker
