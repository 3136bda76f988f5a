#include "checker/host_writes.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "checker/wording.h"
#include "runtime/device/device_state.h"
#include "runtime/memory/memory.h"

namespace lanewise::checker {
namespace {

/// Each launch and each wait compares all of an array, however little of it is used.
constexpr size_t kMostWatchedBytes = 16 << 20;

const std::byte* bytes_at(uintptr_t address, const runtime::Memory& memory) {
  return memory.data() + static_cast<ptrdiff_t>(address - reinterpret_cast<uintptr_t>(memory.data()));
}

}  // namespace

bool HostWrites::is_watched(const runtime::Memory* memory) {
  return memory != nullptr && (memory->is_ordinary() || memory->kind() != runtime::MemoryKind::Device) &&
         (memory->device() == nullptr || memory->device()->traits().shares_host_memory);
}

void HostWrites::check(const Queues::Place& place) {
  std::vector<std::byte>& seen = place.footprint.contents;
  const std::shared_ptr<runtime::Memory> memory = place.footprint.memory.lock();
  if (has_given_up_ || seen.empty() || !memory) return;
  open_(place.range);
  const std::byte* now = bytes_at(place.range.begin, *memory);
  if (std::memcmp(now, seen.data(), seen.size()) == 0) return;
  Queues::History& history = place.history;
  history.complete_shadow();
  std::set<std::pair<Clock, instrument::ProbeId>> reported;
  for (size_t k = 0; k < seen.size(); ++k) {
    const std::byte value = now[k];
    if (std::exchange(seen[k], value) == value || history.pending.empty()) continue;
    const Clock since = std::max(place.footprint.first, history.pending.front().begin);
    const Shadow::Found found = history.shadow.find_conflict(place.range.begin + k, 1, kWrite, since);
    if (!found.stamp) continue;
    const Actor actor = actor_at(history, found.stamp);
    if (actor.expects_the_host() || !reported.emplace(actor.work.begin, actor.probe).second) continue;
    if (Finding* finding = findings_.add(describe_host_race(actor, found.use))) ++finding->count;
  }
}

void HostWrites::check(Queues::History& history) {
  for (auto& [bytes, footprint] : history.footprints) check({history, {bytes.first, bytes.second}, footprint});
}

void HostWrites::check_before(const runtime::QueueState& queue, runtime::AddressRange range, bool writes) {
  for (const Queues::Place& place : queues_.places_in(range)) {
    if (writes || place.history.queue.get() == &queue) check(place);
  }
}

void HostWrites::remember(const runtime::QueueState& queue, runtime::AddressRange range, bool writes) {
  if (has_given_up_) return;
  for (const Queues::Place& place : queues_.places_in(range)) {
    if (!writes && place.history.queue.get() != &queue) continue;
    const std::shared_ptr<runtime::Memory> memory = place.footprint.memory.lock();
    const size_t size = place.range.end - place.range.begin;
    place.footprint.contents.clear();
    if (!is_watched(memory.get()) || size > kMostWatchedBytes || queues_.may_be_copied_to(place.range)) continue;
    open_(place.range);
    const std::byte* now = bytes_at(place.range.begin, *memory);
    place.footprint.contents.assign(now, now + size);
  }
}

void HostWrites::forget(runtime::AddressRange range) {
  for (const Queues::Place& place : queues_.places_in(range)) place.footprint.contents = {};
}

}  // namespace lanewise::checker
