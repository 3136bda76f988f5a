#include "checker/launch_check.h"

#include <algorithm>

#include "ir/spelling.h"
#include "runtime/memory/memory.h"
#include "support/text.h"

namespace lanewise::checker {
namespace {

using instrument::Access;
using instrument::for_each_lane;
using instrument::Lanes;
using instrument::ProbeId;
using instrument::ProbeKind;

/// Each shared buffer of each seat has this many bits of the shared shadow's addresses. They lie above all real ones.
constexpr int kSharedBits = 20;
constexpr uintptr_t kSharedBase = uintptr_t{1} << 60;
constexpr size_t kMostDoubts = 4096;

uint64_t key_of_race(ProbeId other, bool stores_same_value) { return 2 * other + (stores_same_value ? 1 : 0); }

}  // namespace

LaunchCheck::LaunchCheck(const instrument::Launch& launch, State& state)
    : launch_(launch),
      state_(state),
      history_(state.queues.submit(launch.point.queue, {launch.point.ticket, ++state.now, launch.origin, launch.kernel,
                                                        launch.grid, launch.block})),
      work_(history_.pending.back()),
      order_(launch, state.now, work_.turns),
      races_(order_, launch.kernel->probes.size(), [this](const Race& race) { on_race(race); }),
      buffers_(launch.buffers.size()) {
  for (const auto& [probe, other] : state.agreements.of(launch))
    reported_[{Kind::Race, probe, key_of_race(other, true)}] = nullptr;
  for (size_t id = 0; id < buffers_.size(); ++id) {
    const instrument::Memory& memory = launch.buffers[id];
    Buffer& buffer = buffers_[id];
    buffer.shift = std::countr_zero(static_cast<unsigned>(memory.grain));
    if (memory.space != Space::Global) continue;
    is_waited_for_ |= memory.owner == nullptr;
    buffer.written = state.fresh_arrays.find(memory.owner);
    if (buffer.written != nullptr) {
      buffer.written_offset = memory.address - reinterpret_cast<uintptr_t>(memory.owner->data());
      const runtime::Bounds bounds = memory.bounds;
      if (buffer.written->surely_has(buffer.written_offset + bounds.begin, bounds.end - bounds.begin))
        buffer.written = nullptr;
    }
    if (!memory.is_read && !memory.is_written) continue;
    buffer.changes = state.host_reads.changes(id);
    buffer.is_crowded = state.queues.company(launch.point.queue, memory.range(), memory.is_written) == Queues::kCrowd;
    if (buffer.is_crowded) continue;
    state.queues.use(history_, memory.range(), memory.owner, memory.is_written);
    buffer.rivals = state.queues.rivals(launch.point.queue, memory.range(), memory.is_written);
  }
}

void LaunchCheck::finish(bool is_complete) {
  settle_doubts(Space::Shared);
  settle_doubts(Space::Global);
  for (size_t id = 0; id < buffers_.size(); ++id) {
    const instrument::Memory& memory = launch_.buffers[id];
    if (const runtime::AddressRange touched = buffers_[id].touched; touched.end != 0)
      state_.queues.use(history_, touched, memory.owner, memory.is_written);
  }
  // What the missing threads would have written is not to be held against later kernels.
  for (const instrument::Memory& memory : launch_.buffers) {
    if (!is_complete && memory.is_written) state_.fresh_arrays.forget(memory.owner);
    if (!is_complete && memory.is_written && memory.is_all_memory()) forget_allocations(state_.fresh_arrays);
  }
  // Nor are the gaps that a reported bug has left.
  const bool is_clean = std::all_of(reported_.begin(), reported_.end(),
                                    [](const auto& entry) { return entry.second == nullptr || entry.second->is_note; });
  const ir::Module& module = launch_.kernel->module;
  for (size_t id = 0; id < buffers_.size() && is_complete; ++id) {
    const Buffer& buffer = buffers_[id];
    if (!buffer.is_stored_to) continue;
    buffer.written->set_author(author_of(module, id, buffer.is_scattered_to));
    if (!is_clean) buffer.written->author.reset();
  }
}

void LaunchCheck::report(Kind kind, ProbeId probe, uint64_t other, uint32_t lanes, const std::function<Draft()>& draft,
                         const cpu::OtherAccess* rival) {
  const auto [entry, is_new] = reported_.try_emplace({kind, probe, other});
  if (is_new) entry->second = state_.findings.add(draft());
  Finding* finding = entry->second;
  if (finding == nullptr) return;
  const bool is_first = finding->count == 0;
  finding->count += std::popcount(lanes);
  if (is_first && !finding->is_note)
    cpu::stop_in_debugger(lanes, cat(name_of(finding->kind), ": ", finding->message), rival);
}

void LaunchCheck::on_block(instrument::Block block, bool is_new) {
  block_ = block;
  order_.begin_turn(block, is_new);
  if (!is_new) return;
  if (block.seat == written_.size()) written_.emplace_back(buffers_.size());
  for (ir::BufferId id = 0; id < buffers_.size(); ++id) {
    const instrument::Memory& memory = launch_.buffers[id];
    if (!memory.is_read || (memory.space != Space::Shared && memory.space != Space::Local)) continue;
    std::optional<Written>& written = written_[block.seat][id];
    if (written) {
      written->clear();
    } else {
      written.emplace(memory.space == Space::Local ? local_bytes(id) * launch_.block.count() : memory.bounds.end);
    }
  }
}

void LaunchCheck::on_block_end() {
  order_.end_block();
  races_.end_block();
  settle_doubts(Space::Shared);
}

RaceDetector::Cells LaunchCheck::cells_of(ir::BufferId buffer) {
  const int shift = buffers_[buffer].shift;
  if (launch_.buffers[buffer].space == Space::Global)
    return {history_.shadow, launch_.buffers[buffer].address, shift, false};
  return {shared_shadow_, kSharedBase + ((block_.seat * buffers_.size() + buffer) << kSharedBits), shift, true};
}

void LaunchCheck::on_access(const Access& access) {
  const Space space = launch_.buffers[access.buffer].space;
  Buffer& buffer = buffers_[access.buffer];
  if (space == Space::Constant) return;
  if (launch_.buffers[access.buffer].is_all_memory()) {
    check_written_anywhere(access);
  } else if (buffer.written != nullptr) {
    check_written(access, *buffer.written, buffer.written_offset, 0);
    buffer.is_stored_to |= access.site.kind != ProbeKind::Load;
    buffer.is_scattered_to |= access.site.is_scattered;
  } else if (std::optional<Written>& written = written_[block_.seat][access.buffer]) {
    check_written(access, *written, 0, space == Space::Local ? local_bytes(access.buffer) : 0);
  }
  if (space == Space::Local) return;
  if (buffer.changes != nullptr && access.site.kind != ProbeKind::Load) {
    const int64_t begin = launch_.buffers[access.buffer].bounds.begin;
    for_each_lane(access.mask, [&](int lane) { buffer.changes->add(access.byte_offset(lane) - begin, access.size()); });
  }
  if (buffer.is_crowded || !buffer.rivals.empty()) check_rivals(access);
  if (launch_.buffers[access.buffer].may_change) {
    races_.check(access, cells_of(access.buffer));
    if (!suspects_.empty()) watch_suspects(access);
  } else if (space == Space::Global && !is_waited_for_) {
    races_.record_reads(access, cells_of(access.buffer));
  }
}

void LaunchCheck::check_written(const Access& access, Written& written, size_t offset, size_t thread_bytes) {
  if (written.surely_has_all()) return;
  const instrument::Probe& site = access.site;
  const bool writes = site.kind != ProbeKind::Load;
  const bool reads = site.kind != ProbeKind::Store && !may_read_leftovers(site, launch_.buffers[access.buffer].space) &&
                     (site.op != ir::Op::AtomicExchange || site.uses_result);
  const int size = access.size();
  for_each_lane(access.mask, [&](int lane) {
    const size_t at = offset + access.thread(lane) * thread_bytes + access.byte_offset(lane);
    if (reads && !written.has(at, size)) [[unlikely]] {
      // CUB reads a structure in words, with its padding.
      if (!site.is_in_library || written.find(at, at + size, true) == at + size) doubt(access, lane);
    }
    if (writes) written.add(at, size);
  });
}

void LaunchCheck::check_written_anywhere(const Access& access) {
  for (uint32_t left = access.mask; left != 0;) {
    const auto holds = [&](int lane) {
      return access.byte_offset(lane) - allocation_.range.begin < allocation_.range.end - allocation_.range.begin;
    };
    const int first = std::countr_zero(left);
    if (!holds(first)) allocation_ = allocation_at(state_.fresh_arrays, access.byte_offset(first));
    Access part = access;
    part.mask = 1U << first;
    for_each_lane(left, [&](int lane) { part.mask |= holds(lane) ? 1U << lane : 0; });
    if (allocation_.written != nullptr) check_written(part, *allocation_.written, -allocation_.start, 0);
    left &= ~part.mask;
  }
}

void LaunchCheck::doubt(const Access& access, int lane) {
  const instrument::Memory& memory = launch_.buffers[access.buffer];
  // A debugger must stop while the thread is still there.
  if (memory.space == Space::Local || !memory.may_change || launch_.kernel->module.options.debuggable) {
    return report(Kind::Uninitialized, access.probe, 0, 1U << lane, [&] {
      return describe_uninitialized(actor_of(access.probe, access.thread(lane)), index_of(access, lane), memory.space);
    });
  }
  Doubts& doubts = doubts_[access.probe];
  doubts.space = memory.space;
  if (doubts.by_address.size() < kMostDoubts) {
    doubts.by_address.try_emplace(
        cells_of(access.buffer).base + access.byte_offset(lane),
        Doubts::Read{doubts.count, block_.number, access.thread(lane), index_of(access, lane)});
  }
  ++doubts.count;
}

void LaunchCheck::settle_doubts(Space space) {
  std::erase_if(doubts_, [&](const auto& entry) {
    const auto& [probe, doubts] = entry;
    if (doubts.space != space) return false;
    if (doubts.by_address.empty()) return true;
    const auto is_earlier = [](const auto& a, const auto& b) { return a.second.order < b.second.order; };
    const Doubts::Read& read = std::min_element(doubts.by_address.begin(), doubts.by_address.end(), is_earlier)->second;
    Finding* finding =
        state_.findings.add(describe_uninitialized({work_, probe, read.block, read.thread}, read.index, space));
    if (finding != nullptr) finding->count += doubts.count;
    return true;
  });
}

void LaunchCheck::on_race(const Race& race) {
  const Access& access = race.access;
  const instrument::Probe& rival = launch_.kernel->probes[race.other_probe];
  if ((access.site.is_guess && rival.kind == ProbeKind::Atomic) ||
      (rival.is_guess && access.site.kind == ProbeKind::Atomic))
    return;
  // The blocks of CUB's scans, sorts and selections wait for each other on flags that are volatile, or have no fence.
  if (access.site.is_in_library && rival.is_in_library && access.site.is_volatile && race.other_block != block_.number)
    return;
  if (access.site.kind != ProbeKind::Load && !race.stores_same_value) {
    for (auto& [probe, doubts] : doubts_) doubts.by_address.erase(race.address);
  }
  const auto draft = [&] {
    return describe_race(actor_of(access.probe, access.thread(race.lane)),
                         {work_, race.other_probe, race.other_block, race.other_thread}, index_of(access, race.lane),
                         race.stores_same_value, false);
  };
  const cpu::OtherAccess other = {race.other_probe, race.other_thread, race.other_block, access.operand(0, race.lane),
                                  access.operand(1, race.lane)};
  const size_t known = state_.findings.size();
  const uint64_t key = key_of_race(race.other_probe, race.stores_same_value);
  if (race.stores_same_value && !reported_.contains({Kind::Race, access.probe, key}))
    state_.agreements.add(launch_, {access.probe, race.other_probe});
  report(Kind::Race, access.probe, key, 1U << race.lane, draft, &other);
  const bool loads = access.site.kind == ProbeKind::Load;
  if (state_.findings.size() > known && race.other_block == block_.number && rival.span.line == access.site.span.line &&
      loads != (rival.kind == ProbeKind::Load)) {
    suspects_.push_back({reported_.at({Kind::Race, access.probe, key}), loads ? access.probe : race.other_probe,
                         loads ? race.other_probe : access.probe});
  }
}

void LaunchCheck::watch_suspects(const Access& access) {
  std::erase_if(suspects_, [&](Suspect& suspect) {
    if (access.probe == suspect.load) {
      suspect.warp = access.warp;
      suspect.mask = access.mask;
      for_each_lane(access.mask, [&](int lane) { suspect.offsets[lane] = access.byte_offset(lane); });
    }
    if (access.probe != suspect.store || access.warp != suspect.warp) return false;
    bool meet = false;
    for_each_lane(std::exchange(suspect.mask, 0), [&](int reader) {
      for_each_lane(access.mask & ~(1U << reader),
                    [&](int writer) { meet |= suspect.offsets[reader] == access.byte_offset(writer); });
    });
    if (!meet) return false;
    const Draft draft = describe_race(actor_of(access), actor_of(suspect.load, access.first_thread()), {}, false, true);
    suspect.finding->help = ir::respell(draft.help, draft.first.vocabulary);
    return true;
  });
}

const std::vector<Queues::Rival>& LaunchCheck::rivals_at(ir::BufferId id, uintptr_t address, int size) {
  constexpr uintptr_t kPieceBytes = 1024, kWidestAccess = 8;
  Buffer& buffer = buffers_[id];
  if (!buffer.is_crowded) return buffer.rivals;
  buffer.touched = {std::min(buffer.touched.begin, address), std::max(buffer.touched.end, address + size)};
  const uintptr_t begin = address - address % kPieceBytes;
  const auto [entry, is_new] = buffer.rivals_in_pieces.try_emplace(begin);
  if (is_new) {
    const instrument::Memory& memory = launch_.buffers[id];
    const runtime::AddressRange piece = {std::max(begin, memory.range().begin),
                                         std::min(begin + kPieceBytes + kWidestAccess, memory.range().end)};
    entry->second = state_.queues.rivals(launch_.point.queue, piece, memory.is_written);
  }
  return entry->second;
}

void LaunchCheck::check_rivals(const Access& access) {
  const Use use = use_of(access.site.kind);
  for_each_lane(access.mask, [&](int lane) {
    const uintptr_t address = launch_.buffers[access.buffer].address + access.byte_offset(lane);
    for (const Queues::Rival& rival : rivals_at(access.buffer, address, access.size())) {
      const Shadow::Found found = rival.history->shadow.find_conflict(address, access.size(), use, rival.since);
      if (!found.stamp) continue;
      const Actor other = actor_at(*rival.history, found.stamp);
      report(Kind::StreamRace, access.probe, other.work.begin * Stamp::kProbes + other.probe, 1U << lane, [&] {
        return describe_stream_race(actor_of(access.probe, access.thread(lane)), use, other, found.use,
                                    index_of(access, lane));
      });
    }
  });
}

void LaunchCheck::on_stray_access(const Access& access) {
  const int lane = std::countr_zero(access.mask);
  report(Kind::OutOfBounds, access.probe, 0, access.mask, [&] {
    if (launch_.kernel->module.options.is_cpp)
      return describe_stray_pointer(actor_of(access), access, launch_.buffers[access.buffer].target);
    return describe_stray_access(actor_of(access), index_of(access, lane), access.byte_offset(lane),
                                 launch_.buffers[access.buffer].bounds,
                                 launch_.kernel->module.buffers[access.buffer].is_dynamic);
  });
}

void LaunchCheck::on_probe(const instrument::Probe& probe, const instrument::Event& event) {
  if (probe.kind == ProbeKind::Fence) return order_.pass_fence(event, probe.op != ir::Op::FenceBlock);
  if (probe.kind == ProbeKind::Declare) {
    const auto buffer = static_cast<ir::BufferId>(event.operand(0, std::countr_zero(event.mask)));
    if (std::optional<Written>& written = written_[block_.seat][buffer]) {
      for_each_lane(event.mask, [&](int lane) {
        written->remove_range(event.thread(lane) * local_bytes(buffer), local_bytes(buffer));
      });
    }
    return;
  }
  if (probe.kind == ProbeKind::NonFinite && first_nonfinite_.value_or(event.probe) != event.probe) return;
  // A probe has findings of one kind only, so any kind will do for a key.
  report(Kind::InvalidValue, event.probe, 0, event.mask, [&] { return describe_probe(actor_of(event), event); });
  if (probe.kind == ProbeKind::NonFinite && reported_.at({Kind::InvalidValue, event.probe, 0}) != nullptr) {
    first_nonfinite_ = event.probe;
  }
}

bool LaunchCheck::is_same_barrier(ProbeId a, ProbeId b) const {
  const std::vector<instrument::Probe>& probes = launch_.kernel->probes;
  return a == b || (probes[a].span == probes[b].span && probes[a].callers == probes[b].callers);
}

void LaunchCheck::on_barrier(std::span<const Lanes> arrived) {
  const Lanes& first = *std::min_element(arrived.begin(), arrived.end(),
                                         [](const Lanes& a, const Lanes& b) { return a.probe < b.probe; });
  for (const Lanes& other : arrived) {
    if (first.probe == other.probe && first.iteration != other.iteration) {
      report(Kind::BarrierDivergence, first.probe, other.probe, other.mask,
             [&] { return describe_uneven_iterations(actor_of(first), actor_of(other)); });
    }
    if (is_same_barrier(first.probe, other.probe)) continue;
    report(Kind::BarrierDivergence, first.probe, other.probe, other.mask,
           [&] { return describe_divergence(actor_of(first), actor_of(other)); });
  }
  order_.pass_barrier();
}

void LaunchCheck::on_grid_barrier(std::span<const Arrival> arrived) {
  const auto actor = [&](const Arrival& arrival) {
    return Actor{work_, arrival.lanes.probe, arrival.block, arrival.lanes.first_thread()};
  };
  const Arrival& first = arrived.front();
  uint64_t missing = 0;
  for (const Arrival& other : arrived) {
    if (other.block == missing) ++missing;
    if (is_same_barrier(first.lanes.probe, other.lanes.probe)) continue;
    report(Kind::BarrierDivergence, first.lanes.probe, other.lanes.probe, other.lanes.mask,
           [&] { return describe_divergence(actor(first), actor(other)); });
  }
  if (missing < launch_.grid.count()) {
    report(Kind::Deadlock, first.lanes.probe, 0, 1, [&] { return describe_missing_block(actor(first), missing); });
  }
  races_.dissolve_sets();
  order_.pass_grid_barrier();
}

void LaunchCheck::on_mask_error(const instrument::MaskError& error) {
  report(Kind::WarpMask, error.lanes.probe, 0, error.lanes.mask,
         [&] { return describe_mask_error(actor_of(error.lanes), error); });
}

void LaunchCheck::on_deadlock(std::span<const Lanes> spinning, std::span<const Lanes> at_barriers) {
  for (const Lanes& lanes : spinning) {
    report(Kind::Deadlock, lanes.probe, 0, lanes.mask, [&] {
      return describe_deadlock(actor_of(lanes),
                               !at_barriers.empty() ? std::optional(actor_of(at_barriers.front())) : std::nullopt);
    });
  }
}

void LaunchCheck::on_runaway(const Lanes& lanes) {
  report(Kind::OutOfBounds, lanes.probe, 1, 1, [&] { return describe_runaway(actor_of(lanes)); });
}

}  // namespace lanewise::checker
