#include "checker/screen/regions.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <numeric>

#include "runtime/memory/memory.h"

namespace lanewise::checker {
namespace {

using instrument::Probe;
using instrument::ProbeKind;

constexpr uintptr_t kMadeUpAddress = uintptr_t{1} << 40;
/// An array that is longer than this may span addresses with no memory, so none of its pages may be larger than the
/// system's.
constexpr uintptr_t kLongestRealArray = uintptr_t{1} << 44;
constexpr int kShiftOfSystemPages = 2;

bool commutes(const Probe& atomic) {
  using ir::Op;
  const bool picks = atomic.op == Op::AtomicMin || atomic.op == Op::AtomicMax;
  const bool combines = atomic.op == Op::AtomicAdd || atomic.op == Op::AtomicSub || atomic.op == Op::AtomicAnd ||
                        atomic.op == Op::AtomicOr || atomic.op == Op::AtomicXor;
  return !atomic.uses_result && (picks || (combines && is_integer(atomic.type)));
}

void describe(Region& region, const std::vector<const Probe*>& accesses) {
  const Probe* atomic = nullptr;
  for (const Probe* probe : accesses) {
    region.shift = std::min(region.shift, std::countr_zero(static_cast<unsigned>(size_of(probe->type))));
    region.may_race |= probe->kind == ProbeKind::Store || kind_in_races(*probe) != kind_in_races(*accesses.front());
    if (probe->kind != ProbeKind::Atomic || region.is_shared) continue;
    if (atomic == nullptr) atomic = probe;
    region.is_order_dependent |= !commutes(*probe) || probe->op != atomic->op || probe->type != atomic->type;
  }
  if (region.range.end - region.range.begin > kLongestRealArray)
    region.shift = std::min(region.shift, kShiftOfSystemPages);
}

void find_agreeing(Region& region, const std::vector<const Probe*>& accesses, const instrument::Launch& launch,
                   const Agreements& agreements) {
  if (region.has_company || std::ranges::count(accesses, ProbeKind::Atomic, &Probe::kind) != 0) return;
  for (const Probe* store : accesses) {
    const auto agrees = [&](const Probe* other) {
      return ir::equal(store->constant, other->constant) && agreements.has(launch, *store, *other);
    };
    if (store->constant && size_of(store->type) == 1 << region.shift && agrees(store) &&
        std::ranges::all_of(region.agreeing, agrees))
      region.agreeing.push_back(store);
  }
}

void copy_bytes(runtime::AddressRange bytes, auto&& copy) {
  if (bytes.begin < bytes.end) copy(reinterpret_cast<std::byte*>(bytes.begin), bytes.end - bytes.begin);
}

}  // namespace

bool Region::had_written(uintptr_t first, uint32_t cells) const {
  bool has_all = true;
  for (const Fresh& part : fresh) {
    for_each_stretch(cells, [&](int cell, int count) {
      const auto [begin, end] = bytes_of(first + cell, count, part.range);
      has_all &= begin >= end || part.written->find(begin - part.start, end - part.start, false) == end - part.start;
    });
  }
  return has_all;
}

Regions::Regions(const instrument::Launch& launch, const instrument::Tapped& tapped, State& state)
    : of_buffer(launch.buffers.size()), addresses(launch.buffers.size(), kMadeUpAddress) {
  std::vector<ir::BufferId> order(launch.buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](ir::BufferId id) {
    return std::pair(launch.buffers[id].space != Space::Global, launch.buffers[id].range().begin);
  });
  for (const ir::BufferId id : order) {
    const instrument::Memory& memory = launch.buffers[id];
    if (memory.space == Space::Shared) {
      of_buffer[id] = all.size();
      all.push_back({runtime::AddressRange::of(kMadeUpAddress, memory.bounds), true});
    }
    if (memory.space != Space::Global) continue;
    is_waited_for |= memory.owner == nullptr;
    // It must be known as fresh before this counts as its first use.
    Written* written = state.fresh_arrays.find(memory.owner);
    if (!memory.is_read && !memory.is_written) continue;
    const runtime::AddressRange range = memory.range();
    if (all.empty() || all.back().range.end <= range.begin) all.push_back({range});
    Region& region = all.back();
    region.range.end = std::max(region.range.end, range.end);
    of_buffer[id] = all.size() - 1;
    addresses[id] = memory.address;
    region.has_company |= state.queues.company(launch.point.queue, range, memory.is_written) != 0;
    if (Written* changes = state.host_reads.changes(id)) region.watched.push_back({changes, range.begin, range});
    if (memory.is_all_memory())
      std::ranges::copy(unfinished_allocations(state.fresh_arrays), std::back_inserter(region.fresh));
    if (written == nullptr) continue;
    const auto start = reinterpret_cast<uintptr_t>(memory.owner->data());
    if (!written->surely_has_all() && !written->surely_has(range.begin - start, range.end - range.begin))
      region.fresh.push_back({written, start, range});
  }
  std::vector<std::vector<const Probe*>> accesses(all.size());
  for (const instrument::TapSite& site : tapped.sites) {
    if (site.kind == instrument::TapKind::Access || site.kind == instrument::TapKind::Lookup)
      accesses[of_buffer[site.buffer]].push_back(&launch.kernel->probes[site.probe]);
  }
  for (size_t k = 0; k < all.size(); ++k) {
    describe(all[k], accesses[k]);
    find_agreeing(all[k], accesses[k], launch, state.agreements);
  }
}

const std::byte* Backup::save(const Region& region, uintptr_t page, Arena& arena) {
  const runtime::AddressRange bytes = region.bytes_of(page * kMarkedPageCells, kMarkedPageCells, region.range);
  const uintptr_t group = page / kGroupPages;
  Shard& shard = shards_[group % shards_.size()];
  std::unique_lock lock(shard.lock);
  std::atomic<const std::byte*>& saved =
      shard.groups[region.bytes_of(group * kGroupPages * kMarkedPageCells, 0, region.range).begin][page % kGroupPages];
  lock.unlock();
  const std::byte* first = saved;
  if (first != nullptr) return first;
  std::byte* copy = arena.allocate(kMarkedPageCells << region.shift);
  copy_bytes(bytes, [&](const std::byte* memory, size_t size) {
    std::memcpy(copy + bytes.begin % (kMarkedPageCells << region.shift), memory, size);
  });
  // Nobody changes the page before a copy is in place, so the first is true.
  return saved.compare_exchange_strong(first, copy) ? copy : first;
}

void Backup::restore(const Region& region, const Marks& marks) {
  for (const Marks::Page* page : marks.pages()) {
    for (uintptr_t line = 0; line < kPageLines && page->saved != nullptr; ++line) {
      for_each_stretch(page->lines[line].seen.changed(), [&](int cell, int count) {
        const runtime::AddressRange bytes =
            region.bytes_of(page->number * kMarkedPageCells + line * kLineCells + cell, count, region.range);
        copy_bytes(bytes, [&](std::byte* memory, size_t size) {
          std::memcpy(memory, page->saved + bytes.begin % (kMarkedPageCells << region.shift), size);
        });
      });
    }
  }
}

}  // namespace lanewise::checker
