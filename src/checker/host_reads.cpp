#include "checker/host_reads.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "checker/wording.h"
#include "runtime/memory/memory.h"

namespace lanewise::checker {
namespace {

/// Those that hold nothing but `written`. It may end before it begins.
runtime::AddressRange pages_filled_by(const runtime::Memory& memory, runtime::AddressRange written) {
  const uintptr_t page = cpu::PageGuard::page_bytes(), start = reinterpret_cast<uintptr_t>(memory.data());
  const bool owns_pages = memory.host_bytes() != 0;
  const bool opens_memory = owns_pages && written.begin == start;
  const bool closes_memory = owns_pages && written.end == start + memory.host_bytes();
  return {(written.begin + (opens_memory ? 0 : page - 1)) / page * page,
          (written.end + (closes_memory ? page - 1 : 0)) / page * page};
}

runtime::AddressRange range_of(const Array& array) { return runtime::AddressRange::of(array.data(), array.geometry()); }

}  // namespace

bool HostReads::can_guard(const runtime::Memory* memory, runtime::AddressRange written) const {
  if (!is_enabled_ || !HostWrites::is_watched(memory) || written.begin == written.end) return false;
  const runtime::AddressRange pages = pages_filled_by(*memory, written);
  return pages.begin < pages.end;
}

HostReads::Watch* HostReads::add(runtime::Memory& memory, runtime::AddressRange written,
                                 const runtime::QueueState& queue, Clock begin) {
  if (!can_guard(&memory, written)) return nullptr;
  for (Watch& watch : watches_) {
    if (watch.written.begin != written.begin || watch.written.end != written.end || watch.queue != &queue ||
        watch.guard->is_retired())
      continue;
    watch.begin = begin;
    return &watch;
  }
  std::unique_ptr<cpu::PageGuard> guard = cpu::PageGuard::make(pages_filled_by(memory, written));
  if (!guard) return nullptr;
  return &watches_.emplace_back(Watch{memory.shared_from_this(), std::move(guard), written, &queue, begin});
}

void HostReads::begin_launch(const instrument::Launch& launch) {
  changes_.clear();
  const bool is_waited_for = std::ranges::any_of(launch.buffers, [](const instrument::Memory& memory) {
    return memory.space == Space::Global && memory.owner == nullptr;
  });
  for (ir::BufferId id = 0; id < launch.buffers.size(); ++id) {
    const instrument::Memory& memory = launch.buffers[id];
    if (memory.space != Space::Global) continue;
    open(memory.range());
    if (memory.is_written && !is_waited_for && can_guard(memory.owner, memory.range()))
      changes_.try_emplace(id, memory.bounds.end - memory.bounds.begin);
  }
}

Written* HostReads::changes(ir::BufferId buffer) {
  const auto found = changes_.find(buffer);
  return found != changes_.end() ? &found->second : nullptr;
}

void HostReads::end_launch(const instrument::Launch& launch, Clock begin) {
  const size_t page = cpu::PageGuard::page_bytes();
  for (const auto& [id, changed] : std::exchange(changes_, {})) {
    const runtime::AddressRange range = launch.buffers[id].range();
    const size_t size = range.end - range.begin;
    for (size_t at = 0; at < size;) {
      const size_t end = changed.surely_has(at, size - at) ? size : changed.find(at, size, false);
      add(*launch.buffers[id].owner, {range.begin + at, range.begin + end}, launch.point.queue, begin);
      at = end + page - (range.begin + end) % page;
    }
  }
}

void HostReads::begin_copy(const runtime::QueueState& queue, const Array& target, const Array* source) {
  for (const Array* side : {&target, source}) {
    if (side == nullptr || watches_.empty()) continue;
    const runtime::AddressRange range = range_of(*side);
    for (Watch& watch : watches_) {
      if (!watch.guard->pages().overlaps(range)) continue;
      watch.guard->open();
      watch.copier = &queue;
    }
  }
}

void HostReads::guard_target(const runtime::QueueState& queue, const Array& target, Clock begin) {
  // A copy leaves out the bytes between the fields of a record.
  if (runtime::Strides::of(target.geometry()).order() == Order::Any || target.element().record() != nullptr) return;
  if (Watch* watch = add(*target.memory(), range_of(target), queue, begin)) watch->copier = &queue;
}

bool HostReads::has_copies(const runtime::QueueState& queue) const {
  return std::ranges::count(watches_, &queue, &Watch::copier) != 0;
}

void HostReads::end_copies(const runtime::QueueState& queue) {
  for (Watch& watch : watches_) {
    if (watch.copier == &queue) watch.copier = nullptr;
  }
}

void HostReads::open(runtime::AddressRange range) const {
  for (const Watch& watch : watches_) {
    if (watch.guard->pages().overlaps(range)) watch.guard->open();
  }
}

void HostReads::report() {
  for (Watch& watch : watches_) {
    const std::optional<cpu::PageGuard::Touch> touch = watch.guard->touch();
    Queues::History* history = touch ? queues_.pending(*watch.queue, std::exchange(watch.begin, 0)) : nullptr;
    if (history == nullptr) continue;
    // A vector load may begin outside the array.
    const uintptr_t address = std::clamp(touch->address, watch.written.begin, watch.written.end - 1);
    history->complete_shadow();
    const Shadow::Found found = history->shadow.find_conflict(address, 1, kRead, history->pending.front().begin);
    if (!found.stamp || actor_at(*history, found.stamp).expects_the_host()) continue;
    if (Finding* finding = findings_.add(describe_early_use(actor_at(*history, found.stamp), found.use, touch->origin)))
      ++finding->count;
    host_writes_.forget(watch.written);  // If it was a write, it has been reported.
  }
}

void HostReads::resume() {
  const auto is_needed = [&](const Watch& watch) {
    return !watch.guard->is_retired() && queues_.pending(*watch.queue, watch.begin) != nullptr;
  };
  const auto needless = std::partition(watches_.begin(), watches_.end(), is_needed);
  // They go last: letting go of the host's memory may run its code, and that may come back here.
  std::vector<Watch> dropped(std::make_move_iterator(needless), std::make_move_iterator(watches_.end()));
  watches_.erase(needless, watches_.end());
  for (Watch& watch : dropped) {
    open(watch.guard->pages());
    watch.guard.reset();
  }
  for (const Watch& watch : watches_) {
    if (watch.copier == nullptr) watch.guard->close();
  }
}

void HostReads::clear() {
  for (const Watch& watch : watches_) watch.guard->open();
  std::exchange(watches_, {});
}

}  // namespace lanewise::checker
