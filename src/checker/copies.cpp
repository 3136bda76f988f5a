#include "checker/copies.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "runtime/memory/memory.h"
#include "runtime/memory/transfer.h"

namespace lanewise::checker {
namespace {

void for_each_run(uintptr_t address, std::span<const runtime::Axis> axes, const auto& visit) {
  if (axes.empty()) return visit(address);
  const int64_t extent = axes[0].target_stride == 0 ? 1 : axes[0].extent;
  for (int64_t k = 0; k < extent; ++k) for_each_run(address + k * axes[0].target_stride, axes.subspan(1), visit);
}

/// Calls `visit(address, bytes)` on each stretch of adjacent elements.
void for_each_run(const Array& array, const auto& visit) {
  const runtime::Transfer plan = runtime::plan_transfer(array.data(), array.geometry(), array.data(), array.geometry());
  for_each_run(reinterpret_cast<uintptr_t>(plan.target), plan.axes,
               [&](uintptr_t address) { visit(address, static_cast<size_t>(plan.run_bytes)); });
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
  const auto rivals = state.queues.use(history, range, blocks ? nullptr : array.memory().get(), use == kWrite);
  if (rivals.empty() && blocks) return;
  const int shift = std::countr_zero(static_cast<unsigned>(std::min(array.type().unit, 8)));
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
  const auto first = reinterpret_cast<uintptr_t>(target.memory()->data());
  for_each_run(target, [&](uintptr_t address, size_t bytes) { written->add_range(address - first, bytes); });
}

}  // namespace

void check_copy(State& state, runtime::QueuePoint point, const Array& target, const Array* source, bool blocks) {
  if (target.geometry().bytes() == 0) return;
  Queues::History& history = state.queues.submit(point.queue, {point.ticket, ++state.now, runtime::host().origin()});
  if (source != nullptr) check_read(state, history, *source, blocks);
  check_write(state, history, target, blocks);
}

void check_operation(State& state, runtime::QueuePoint point, const runtime::Operation& operation) {
  Queues::History& history = state.queues.submit(
      point.queue,
      {.ticket = point.ticket, .begin = ++state.now, .origin = runtime::host().origin(), .name = operation.name});
  for (const Array& source : operation.reads) check_read(state, history, source, false);
  for (const Array& target : operation.writes) check_write(state, history, target, false);
}

}  // namespace lanewise::checker
