#include "checker/copies.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "runtime/memory/memory.h"
#include "runtime/memory/transfer.h"

namespace lanewise::checker {
namespace {

void for_each_run(uintptr_t target, uintptr_t source, std::span<const runtime::Axis> axes, const auto& visit) {
  if (axes.empty()) return visit(target, source);
  const runtime::Axis& axis = axes[0];
  const int64_t extent = axis.target_stride == 0 ? 1 : axis.extent;
  for (int64_t k = 0; k < extent; ++k)
    for_each_run(target + k * axis.target_stride, source + k * axis.source_stride, axes.subspan(1), visit);
}

/// Calls `visit(target address, source address, bytes)` on each stretch of elements that are adjacent in both.
void for_each_run(const Array& target, const Array& source, const auto& visit) {
  const runtime::Transfer plan =
      runtime::plan_transfer(target.data(), target.geometry(), source.data(), source.geometry());
  for_each_run(reinterpret_cast<uintptr_t>(plan.target), reinterpret_cast<uintptr_t>(plan.source), plan.axes,
               [&](uintptr_t to, uintptr_t from) { visit(to, from, static_cast<size_t>(plan.run_bytes)); });
}

void for_each_run(const Array& array, const auto& visit) {
  for_each_run(array, array, [&](uintptr_t address, uintptr_t /*same*/, size_t bytes) { visit(address, bytes); });
}

uintptr_t start_of(const Array& array) { return reinterpret_cast<uintptr_t>(array.memory()->data()); }

/// Bytes of a copy that nothing has written.
struct Gap {
  uintptr_t target, source;
  size_t bytes;
};

std::vector<Gap> gaps_in(const Written& written, const Array& target, const Array& source) {
  std::vector<Gap> gaps;
  if (written.surely_has_all()) return gaps;
  for_each_run(target, source, [&](uintptr_t to, uintptr_t from, size_t bytes) {
    const size_t begin = from - start_of(source), end = begin + bytes;
    if (written.surely_has(begin, bytes)) return;
    for (size_t at = written.find(begin, end, false); at < end;) {
      const size_t next = written.find(at, end, true);
      gaps.push_back({to + (at - begin), from + (at - begin), next - at});
      at = written.find(next, end, false);
    }
  });
  return gaps;
}

/// The element that holds `address`. Absent if the array runs backwards or repeats itself.
std::optional<Index> index_at(const Array& array, uintptr_t address) {
  const Extents& strides = array.geometry().strides;
  if (std::any_of(strides.begin(), strides.end(), [](int64_t stride) { return stride <= 0; })) return std::nullopt;
  std::vector<size_t> axes(strides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::sort(axes.begin(), axes.end(), [&](size_t a, size_t b) { return strides[a] > strides[b]; });
  Index index(strides.size());
  auto rest = static_cast<int64_t>(address - reinterpret_cast<uintptr_t>(array.data()));
  for (const size_t axis : axes) {
    index[axis] = std::min(rest / strides[axis], array.shape()[axis] - 1);
    rest -= index[axis] * strides[axis];
  }
  return index;
}

void check_side(State& state, Queues::History& history, const Array& array, Use use, bool blocks) {
  const Work& copy = history.pending.back();
  const auto range = runtime::AddressRange::of(array.data(), array.geometry());
  const bool is_watched = HostWrites::is_watched(array.memory().get());
  if (is_watched) state.host_writes.check_before(*history.queue, range, use == kWrite);
  if (!blocks) state.queues.use(history, range, array.memory().get(), use == kWrite);
  const auto rivals = state.queues.rivals(*history.queue, range, use == kWrite);
  if (is_watched && use == kWrite) state.host_writes.forget(range);
  if (is_watched && use == kRead && !blocks) state.host_writes.remember(*history.queue, range, false);
  if (rivals.empty() && blocks) return;
  const int shift = std::countr_zero(static_cast<unsigned>(std::min(array.type().unit, 8)));
  if (rivals.empty() && runtime::Strides::of(array.geometry()).order() != Order::Any) {
    Trail trail{{copy.begin, copy.begin + 1}};
    trail.tracks.emplace_back(0, use, shift, 0);
    trail.tracks.front().add_range(range.begin >> shift, (range.end - range.begin) >> shift);
    return history.add_trail(range, use, std::move(trail));
  }
  std::map<std::pair<Clock, instrument::ProbeId>, Finding*> reported;
  for_each_run(array, [&](uintptr_t address, size_t bytes) {
    for (uintptr_t cell = address >> shift; cell < (address + bytes) >> shift; ++cell) {
      if (!blocks) history.shadow.page(cell, shift).at(use, cell) = {copy.begin, 0, 0};
      for (const Queues::Rival& rival : rivals) {
        const Shadow::Found found =
            rival.history->shadow.find_conflict(cell << shift, size_t{1} << shift, use, rival.since);
        if (!found.stamp) continue;
        const Actor other = actor_at(*rival.history, found.stamp);
        const auto [entry, is_new] = reported.try_emplace({other.work.begin, other.probe});
        if (is_new) {
          entry->second =
              state.findings.add(describe_stream_race({copy}, use, other, found.use, index_at(array, cell << shift)));
        }
        if (entry->second != nullptr) ++entry->second->count;
      }
    }
  });
}

void check_read(State& state, Queues::History& history, const Array& source, bool blocks) {
  // It must be known as fresh before this counts as its first use.
  state.fresh_arrays.find(source.memory().get());
  if (source.geometry().bytes() != 0) check_side(state, history, source, kRead, blocks);
}

void check_write(State& state, Queues::History& history, const Array& target, bool blocks) {
  Written* written = state.fresh_arrays.find(target.memory().get());
  if (target.geometry().bytes() == 0) return;
  check_side(state, history, target, kWrite, blocks);
  if (written == nullptr) return;
  for_each_run(target, [&](uintptr_t address, size_t bytes) { written->add_range(address - start_of(target), bytes); });
}

/// Only whole elements count, since a record has padding, and may have fields that nobody needs.
void report_unwritten(State& state, const Work& copy, const Array& source, const Written& written) {
  const int declared_bytes = written.author->element_bytes;
  const auto size = static_cast<size_t>(declared_bytes > 0 ? declared_bytes : source.element().size());
  int64_t unwritten = 0;
  uintptr_t first = 0;
  for_each_run(source, [&](uintptr_t address, size_t bytes) {
    for (uintptr_t element = address; element + size <= address + bytes; element += size) {
      const size_t at = element - start_of(source);
      if (written.find(at, at + size, true) == at + size && unwritten++ == 0) first = element;
    }
  });
  if (unwritten == 0) return;
  const auto elements = static_cast<int64_t>(source.geometry().bytes() / size);
  std::optional<Index> index = index_at(source, first);
  if (index && declared_bytes > 0) index->back() /= declared_bytes;
  Finding* finding = state.findings.add(describe_unwritten_copy({copy}, *written.author, index, unwritten, elements));
  if (finding != nullptr) ++finding->count;
}

}  // namespace

void check_copy(State& state, runtime::QueuePoint point, const Array& target, const Array* source, bool blocks) {
  if (target.geometry().bytes() == 0) return;
  Queues::History& history = state.queues.submit(point.queue, {point.ticket, ++state.now, runtime::host().origin()});
  if (source != nullptr) check_read(state, history, *source, blocks);
  const Written* from = source != nullptr ? state.fresh_arrays.find(source->memory().get()) : nullptr;
  const std::vector<Gap> gaps = from != nullptr ? gaps_in(*from, target, *source) : std::vector<Gap>();
  check_write(state, history, target, blocks);
  if (gaps.empty()) return;
  if (Written* to = state.fresh_arrays.find(target.memory().get())) {
    for (const Gap& gap : gaps) to->remove_range(gap.target - start_of(target), gap.bytes);
    if (from->author) to->author = from->author;
  } else if (from->author && target.memory()->device() == nullptr) {
    report_unwritten(state, history.pending.back(), *source, *from);
  }
}

void check_operation(State& state, runtime::QueuePoint point, const runtime::Operation& operation) {
  Queues::History& history = state.queues.submit(
      point.queue,
      {.ticket = point.ticket, .begin = ++state.now, .origin = runtime::host().origin(), .name = operation.name});
  // It has been done by the time that it is heard of, so what it changed is not the host's doing.
  for (const Array& target : operation.writes) {
    if (HostWrites::is_watched(target.memory().get()))
      state.host_writes.forget(runtime::AddressRange::of(target.data(), target.geometry()));
  }
  for (const Array& source : operation.reads) check_read(state, history, source, false);
  for (const Array& target : operation.writes) check_write(state, history, target, false);
}

}  // namespace lanewise::checker
