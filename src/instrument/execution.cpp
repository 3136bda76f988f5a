#include "instrument/execution.h"

#include <algorithm>
#include <utility>

#include "ir/printed_text.h"
#include "support/float_mode.h"

namespace lanewise::instrument {
namespace {

/// A lane is held after this many iterations in which nothing changed. One is not enough in a loop with barriers, where
/// the other threads may be up to an iteration behind.
constexpr int64_t kIdleIterations = 4;
/// A loop that has run off the end of an array, and reads only zeros from there on, might never end.
constexpr int64_t kMostStrayIndices = 1 << 22;

/// The usual case of a whole warp's access, in a form that the compiler vectorises.
bool is_all_inside(const Event& event, uint64_t buffer, int64_t lowest, uint64_t count) {
  uint64_t differences = 0, signs = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t position = event.operand(1, lane) - lowest;
    differences |= event.operand(0, lane) ^ buffer;
    signs |= position | (count - 1 - position);
  }
  return differences == 0 && signs >> 63 == 0;
}

}  // namespace

Execution::Execution(const Launch& launch, const runtime::Launch& compiled, BlockListener& listener,
                     runtime::Listener& reports)
    : launch_(launch),
      program_(static_cast<const cpu::CpuProgram&>(*compiled.program)),
      listener_(listener),
      reports_(reports) {
  for (const runtime::Bounds& bounds : compiled.bounds) bounds_.push_back({bounds.begin, bounds.end});
  frame_ = {compiled.words.data(),         bounds_.data(), launch.grid, launch.block,
            compiled.dynamic_shared_bytes, &stopped_,      this};
  frame_.module = &program_.module;
  if (launch.origin == nullptr) return;
  frame_.context = launch.origin->context;
  frame_.launch_file = launch.origin->file.c_str();
  frame_.launch_line = launch.origin->line;
}

bool Execution::run() {
  const StandardFloatMode float_mode;
  const uint64_t blocks = launch_.grid.count();
  const auto resident = static_cast<size_t>(
      std::max<int64_t>(program_.max_cooperative_blocks(launch_.block, frame_.dynamic_shared_bytes), 1));
  for (uint64_t next = 0; blocks_done() < blocks && stopped_ == 0;) {
    if (next < blocks && stalled_.size() < resident) {
      run_block(take_seat(next++), true);
    } else if (stalled_.empty()) {
      open_grid_barrier();
    } else if (!resume_stalled()) {
      give_up_stalled();
    }
  }
  if (error_) std::rethrow_exception(error_);
  return is_complete_ && stopped_ == 0;
}

Execution::Seat& Execution::take_seat(uint64_t block) {
  if (free_.empty()) {
    free_.push_back(&seats_.emplace_back(
        Seat{{block, static_cast<uint32_t>(seats_.size())},
             program_.executable.make_block_runner(frame_),
             Waits(launch_.kernel->probes, listener_, static_cast<uint32_t>(launch_.block.count()))}));
  }
  Seat& seat = *free_.back();
  free_.pop_back();
  seat.block.number = block;
  seat.waits.reset();
  return seat;
}

void Execution::run_block(Seat& seat, bool is_new) {
  running_ = &seat;
  stray_indices_ = 0;
  listener_.on_block(seat.block, is_new);
  cpu::Outcome outcome = seat.runner->run(seat.block.number, !is_new);
  while (outcome == cpu::Outcome::AtGridBarrier && seat.waits.break_up_meeting()) {
    outcome = seat.runner->run(seat.block.number, true);
  }
  const bool has_paused = outcome == cpu::Outcome::Paused;
  if (stopped_.fetch_and(~kBlockGivenUp) != 0 || (!has_paused && outcome != cpu::Outcome::AtGridBarrier))
    return end_block(seat);
  seat.stalled_at = has_paused ? 0 : version_;
  (has_paused || !seat.waits.spinning().empty() ? stalled_ : at_grid_barrier_).push_back(&seat);
}

void Execution::end_block(Seat& seat) {
  listener_.on_block_end();
  free_.push_back(&seat);
  blocks_done_.store(blocks_done() + 1, std::memory_order_relaxed);
}

bool Execution::resume_stalled() {
  bool any_resumed = false;
  for (Seat* seat : std::exchange(stalled_, {})) {
    if (seat->stalled_at == version_) {
      stalled_.push_back(seat);
    } else {
      any_resumed = true;
      run_block(*seat, false);
    }
  }
  return any_resumed;
}

void Execution::give_up_stalled() {
  is_complete_ = false;
  for (Seat* seat : std::exchange(stalled_, {})) {
    listener_.on_block(seat->block, false);
    listener_.on_deadlock(seat->waits.spinning(), seat->waits.at_barriers());
    end_block(*seat);
  }
  // They wait for the blocks that were given up, which is no fault of their own.
  if (!at_grid_barrier_.empty()) cancel();
}

void Execution::open_grid_barrier() {
  std::sort(at_grid_barrier_.begin(), at_grid_barrier_.end(),
            [](const Seat* a, const Seat* b) { return a->block.number < b->block.number; });
  std::vector<BlockListener::Arrival> arrived;
  arrived.reserve(at_grid_barrier_.size());
  for (const Seat* seat : at_grid_barrier_) arrived.push_back({seat->block.number, seat->waits.at_barriers().front()});
  listener_.on_grid_barrier(arrived);
  for (Seat* seat : std::exchange(at_grid_barrier_, {})) run_block(*seat, false);
}

void Execution::on_fault(const cpu::Fault& fault) noexcept {
  // Hooks have told of the other kinds.
  if (fault.kind != cpu::FaultKind::StackOverflow) return;
  reports_.on_fault({runtime::FaultKind::StackOverflow, program_.module, fault.site, fault.block, fault.thread,
                     launch_.origin, runtime::ThreadNumber::Any, launch_.block});
  cancel();
}

void Execution::on_print(ir::SiteId site, std::span<const std::string> values) noexcept {
  reports_.on_print(ir::printed_text(program_.module->sites[site], values));
}

void Execution::on_hook(const cpu::HookCall& call) noexcept {
  try {
    if (stopped_.load(std::memory_order_relaxed) == 0) dispatch(call);
  } catch (...) {
    error_ = std::current_exception();
    cancel();
  }
}

void Execution::dispatch(const cpu::HookCall& call) {
  const Probe& probe = launch_.kernel->probes[call.probe];
  const Event event{{call.probe, call.warp, call.lanes}, call.words};
  switch (probe.kind) {
    case ProbeKind::Load:
    case ProbeKind::Store:
    case ProbeKind::Atomic: return access(probe, event);
    case ProbeKind::Arrive: return running_->waits.arrive(event);
    case ProbeKind::Depart: return running_->waits.depart(event);
    case ProbeKind::Exit: return running_->waits.exit(event);
    case ProbeKind::Spin: return spin(probe, event);
    case ProbeKind::Progress: ++version_; return;
    case ProbeKind::Warp: return running_->waits.meet(event);
    default:
      listener_.on_probe(probe, event);
      if (probe.kind == ProbeKind::OutOfBounds) count_stray(event);
  }
}

void Execution::count_stray(const Event& event) {
  if (++stray_indices_ < kMostStrayIndices) return;
  listener_.on_runaway(event);
  cancel();
}

void Execution::access(const Probe& probe, const Event& event) {
  const bool is_cpp = launch_.kernel->module.options.is_cpp;
  for (uint32_t left = event.mask; left != 0;) {
    const uint64_t buffer = event.operand(0, std::countr_zero(left));
    const runtime::Bounds bounds = launch_.buffers[buffer].bounds;
    const int shift = std::countr_zero(probe.unit);
    const int64_t lowest = (bounds.begin + probe.unit - 1) >> shift;
    const auto count =
        static_cast<uint64_t>(std::max<int64_t>(((bounds.end - size_of(probe.type)) >> shift) - lowest + 1, 0));
    uint32_t elsewhere = 0, outside = 0, stray = 0;
    const uint32_t doubtful = left == ~0U && is_all_inside(event, buffer, lowest, count) ? 0 : left;
    for (uint32_t lanes = doubtful; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      if (event.operand(0, lane) != buffer) [[unlikely]] {
        elsewhere |= 1U << lane;
      } else if (event.operand(1, lane) - lowest >= count) [[unlikely]] {
        outside |= 1U << lane;
        const auto offset = static_cast<int64_t>(event.operand(1, lane));
        if (offset < kDroppedOffset && (offset >= -kDroppedOffset || is_cpp)) stray |= 1U << lane;
      }
    }
    Access access{event, probe, static_cast<ir::BufferId>(buffer)};
    access.origin =
        static_cast<int64_t>(launch_.buffers[buffer].target.pointer - launch_.buffers[buffer].target.address);
    access.mask = stray;
    if (access.mask != 0) {
      listener_.on_stray_access(access);
      count_stray(event);
    }
    access.mask = left & ~elsewhere & ~outside;
    if (access.mask != 0) listener_.on_access(access);
    if (probe.kind != ProbeKind::Load && launch_.buffers[buffer].is_awaited) {
      for_each_lane(access.mask,
                    [&](int lane) { version_ += access.old_value(lane) != access.new_value(lane) ? 1 : 0; });
    }
    left = elsewhere;
  }
}

/// A lane's answer counts its idle iterations since memory last changed, and it hands that in again the next time.
void Execution::spin(const Probe& probe, const Event& event) {
  const auto first_answer = static_cast<uint64_t>(version_ * kIdleIterations);
  uint32_t held = 0;
  for_each_lane(event.mask, [&](int lane) {
    const uint64_t answer = std::max(event.operand(0, lane) + 1, first_answer);
    const bool waits = answer >= first_answer + kIdleIterations;
    held |= waits ? 1U << lane : 0;
    event.answer(lane, waits ? kWait : static_cast<int64_t>(answer));
  });
  running_->waits.spin(event, held);
  if (held == 0 || probe.can_wait) return;
  listener_.on_deadlock(running_->waits.spinning(), {});
  is_complete_ = false;
  stop(kBlockGivenUp);
}

}  // namespace lanewise::instrument
