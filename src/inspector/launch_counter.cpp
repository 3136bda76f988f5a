#include "inspector/launch_counter.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "analysis/usage.h"
#include "inspector/float64.h"
#include "ir/spelling.h"
#include "ir/walk.h"

namespace lanewise::inspector {
namespace {

using instrument::Probe;
using instrument::ProbeId;
using instrument::ProbeKind;

/// The different requests of one access that are kept for replaying.
constexpr size_t kMostSharedRequests = 2048, kMostGlobalRequests = 512;

bool are_twins(const Probe& a, const Probe& b) {
  return &a != &b && a.kind == b.kind && a.span == b.span && a.type == b.type && a.callers == b.callers;
}

/// The front end makes branches of its own. The one that the user wrote is the last of its statement.
bool is_users_branch(const instrument::Instrumented& kernel, ProbeId id) {
  const Probe& probe = kernel.probes[id];
  const std::string text = text_at(kernel.module, probe.span);
  const std::string keyword = text.substr(0, text.find_first_of(" ("));
  return (keyword == "if" || keyword == "elif" || keyword == "while" || keyword == "for") &&
         std::none_of(kernel.probes.begin() + id, kernel.probes.end(),
                      [&](const Probe& later) { return are_twins(probe, later); });
}

/// The instances of a template have one place, and are told apart by their names.
Place place_of_kernel(const ir::Module& module) {
  Place place = place_of(module, module.kernel().span);
  if (module.options.is_cpp) place.text = module.kernel().name;
  return place;
}

/// A block's number as the stamps hold it: never 0, and in 31 bits.
uint32_t stamp_of(uint64_t block) { return static_cast<uint32_t>(block % INT32_MAX) + 1; }

}  // namespace

ProbeFacts::ProbeFacts(const instrument::Launch& launch)
    : widths(instruction_widths(*launch.kernel)),
      stretches(stretches_of(*launch.kernel)),
      float64(unintended_float64(*launch.original)) {
  const analysis::Usage usage = analysis::usage_of(*launch.original);
  static_shared_bytes = usage.static_shared_bytes;
  knows_its_warp = usage.warp;
  for (const ir::Function& function : launch.original->functions)
    ir::for_each_node(function.body, [&](const ir::Expr& node) { knows_its_warp |= node->op == ir::Op::LaneId; });
}

Sample::Sample(uint64_t count, uint64_t total) : count_(count), total_(total), step_(total / 89 * 55 + 1) {
  while (std::gcd(step_, total_) != 1) ++step_;
}

LaunchCounter::LaunchCounter(Totals& totals, const instrument::Launch& launch, const ProbeFacts& facts, uint64_t sample)
    : totals_(totals),
      launch_(launch),
      facts_(facts),
      module_(launch.kernel->module),
      kernel_(totals.kernels.try_emplace(place_of_kernel(module_), KernelTotals{module_.kernel().name}).first->second),
      sample_(sample, launch.grid.count()),
      visits_(launch.kernel->probes.size()) {
  for (const ir::Source& source : module_.sources) totals.sources.try_emplace({source.path, source.first_line}, source);
  for (const ir::Span& span : facts.float64) kernel_.float64.insert(place_of(module_, span));
  for (uint64_t thread = 0; thread < launch.block.count(); thread += launch.block.x)
    row_starts_[thread / kWarpSize] |= 1U << thread % kWarpSize;
  for (const int axis : {1, 2}) {
    if (launch.block[axis] > 1 && !facts.knows_its_warp)
      swaps_.emplace_back(launch.block, axis, kernel_.swaps[axis - 1]);
  }
}

void LaunchCounter::on_block(instrument::Block block, bool is_new) {
  block_ = block.number;
  is_counted_ = sample_.has(block_);
  seat_ = block.seat;
  if (seat_ >= busy_.size()) busy_.resize(seat_ + 1);
  if (is_new && is_counted_) ++work_.blocks;
  if (!is_new) swaps_.clear();  // The accesses of several blocks would be mixed.
}

void LaunchCounter::on_block_end() {
  for (uint32_t& lanes : busy_[seat_]) work_.busy_threads += std::popcount(std::exchange(lanes, 0));
  for (SwappedAxes& swap : swaps_) swap.end_block();
}

void LaunchCounter::on_access(const instrument::Access& access) {
  const Space space = launch_.buffers[access.buffer].space;
  last_busy_block_ = std::max(last_busy_block_, block_);
  if (!is_counted_) return;
  visit(access);
  if (space != Space::Global && space != Space::Shared) return;
  busy_[seat_][access.warp] |= access.mask;
  const auto [entry, is_new] = streams_.try_emplace(uint64_t{access.probe} << 32 | access.buffer);
  Stream& stream = entry->second;
  if (is_new) open(stream, access, space);
  // The first of the pieces of a wide access stands for them all.
  if (stream.width > access.size() && access.byte_offset(std::countr_zero(access.mask)) % stream.width != 0) return;
  Request request{{}, access.mask, stream.width};
  instrument::for_each_lane(access.mask,
                            [&](int lane) { request.addresses[lane] = stream.origin + access.byte_offset(lane); });
  count(stream, request, access.warp);
}

void LaunchCounter::on_probe(const Probe& probe, const instrument::Event& event) {
  fail_on_fault(module_, probe);
  if (is_counted_) visit(event);
  if (probe.kind == ProbeKind::Branch && is_counted_) count_branch(event);
  if (probe.kind == ProbeKind::OutOfBounds) note_problem(event, "an access out of bounds was dropped");
  if (probe.kind == ProbeKind::Raise) note_problem(event, "threads ended with an exception");
}

void LaunchCounter::on_stray_access(const instrument::Access& access) {
  note_problem(access, "an access out of bounds was dropped");
}

void LaunchCounter::on_deadlock(std::span<const instrument::Lanes> spinning,
                                std::span<const instrument::Lanes> /*held*/) {
  for (const instrument::Lanes& lanes : spinning) note_problem(lanes, "a wait that could never end was given up");
}

void LaunchCounter::visit(const instrument::Lanes& lanes) {
  ++visits_[lanes.probe].warps;
  visits_[lanes.probe].lanes += std::popcount(lanes.mask);
}

void LaunchCounter::note_problem(const instrument::Lanes& lanes, const char* text) {
  if (!troubled_.insert(lanes.probe).second) return;
  Place place = place_of(module_, launch_.kernel->probes[lanes.probe].span);
  place.text = text;
  totals_.problems.insert(std::move(place));
}

BranchUse* LaunchCounter::branch_of(ProbeId probe) {
  const auto [entry, is_new] = branches_.try_emplace(probe);
  if (is_new && facts_.widths[probe] < 0 && is_users_branch(*launch_.kernel, probe)) {
    const Place place = place_of(module_, launch_.kernel->probes[probe].span);
    entry->second = &totals_.branches.try_emplace(place, BranchUse{place}).first->second;
  }
  return entry->second;
}

void LaunchCounter::count_branch(const instrument::Event& event) {
  BranchUse* const branch = branch_of(event.probe);
  if (branch == nullptr) return;
  int taken = 0;
  instrument::for_each_lane(event.mask, [&](int lane) { taken += event.operand(0, lane) != 0 ? 1 : 0; });
  const int left = std::popcount(event.mask) - taken;
  ++branch->visits;
  branch->divergent += std::min({taken, left, 1});
  branch->entered += std::min(taken, 1);
  branch->lanes_entered += taken;
  branch->skipped += std::min(left, 1);
  branch->lanes_skipped += left;
}

void LaunchCounter::open(Stream& stream, const instrument::Access& access, Space space) {
  const Probe& probe = access.site;
  const ir::Buffer& declared = module_.buffers[access.buffer];
  const Place place = place_of(module_, probe.span);
  const auto [number, is_new] = totals_.access_numbers.try_emplace({place, probe.kind, space}, totals_.accesses.size());
  if (is_new) totals_.accesses.push_back({{place, probe.name.empty() ? declared.name : probe.name, space, probe.kind}});
  const ArrayShape shape = shape_of(launch_, access.buffer);
  const std::string& name =
      launch_.buffers[access.buffer].is_all_memory() && !probe.name.empty() ? probe.name : declared.name;
  const ArrayUse unused{name, space, shape, space == Space::Shared ? place_of(module_, declared.span) : place,
                        ir::is_cpp_at(module_, probe.span)};
  stream.access = &totals_.accesses[number->second];
  stream.array = &kernel_.arrays.try_emplace({name, shape.extents}, unused).first->second;
  stream.kept = &stream.array->requests[number->second];

  const auto [share, is_first] =
      kernel_.share_numbers.try_emplace({number->second, stream.array}, kernel_.shares.size());
  if (is_first) kernel_.shares.push_back({number->second, stream.array});
  stream.share_number = share->second;
  stream.share = &kernel_.shares[share->second];
  stream.share->atomics.op = probe.op;
  stream.share->atomics.is_float = is_float(probe.type);
  stream.share->atomics.uses_result = probe.uses_result;

  // A GPU would get an aligned copy of a NumPy array. A view of a device array stays where it is.
  const instrument::Memory& memory = launch_.buffers[access.buffer];
  const auto lowest = memory.owner == nullptr ? 0 : static_cast<int64_t>(memory.address) + memory.bounds.begin;
  stream.origin = lowest % kSectorBytes - memory.bounds.begin;
  stream.traffic = space == Space::Global ? &traffic_[memory.address] : nullptr;

  const std::vector<Probe>& probes = launch_.kernel->probes;
  const bool is_half_of_complex =
      is_float(probe.type) && shape.element_bytes == int64_t{2} * access.size() &&
      std::any_of(probes.begin(), probes.end(), [&](const Probe& other) { return are_twins(probe, other); });
  stream.element_bytes = is_half_of_complex ? 2 * access.size() : access.size();
  if (ir::is_cpp_at(module_, probe.span) && probe.kind != ProbeKind::Atomic)
    stream.element_bytes = vector_width(*launch_.kernel, probe, access.buffer);
  stream.width = std::max(stream.element_bytes, facts_.widths[access.probe]);
}

void LaunchCounter::price(Stream& stream, const Request& request, uint32_t warp) {
  Request moved = request;
  const int64_t base = request.addresses[std::countr_zero(request.mask)] / kLineBytes * kLineBytes;
  instrument::for_each_lane(request.mask, [&](int lane) { moved.addresses[lane] -= base; });
  if (moved == stream.last && row_starts_[warp] == stream.last_row_starts) return;
  Totals::Access& access = *stream.access;
  stream.last = moved;
  stream.last_row_starts = row_starts_[warp];
  stream.cost = cost_of(request, access.space);
  stream.ideal = ideal_cost_of(request, access.space);
  stream.lines = access.space == Space::Shared || stream.cost == 1 ? stream.cost : lines_of(request);
  if (access.kind == ProbeKind::Atomic) stream.turns = turns_of(request);
  const Pattern pattern = pattern_of(request, stream.element_bytes, row_starts_[warp]);
  stream.pattern_cost = &access.patterns[pattern];
  if (std::abs(pattern.stride) > 1)
    stream.array->strides.emplace(std::abs(pattern.stride) * stream.element_bytes, stream.element_bytes);
}

void LaunchCounter::count(Stream& stream, const Request& request, uint32_t warp) {
  price(stream, request, warp);
  Totals::Access& access = *stream.access;
  if (access.requests++ == 0 || stream.cost - stream.ideal > access.worst.cost - access.worst.ideal)
    access.worst = {request, block_, warp, stream.origin, stream.array->shape.element_bytes, stream.cost, stream.ideal};
  access.cost += stream.cost;
  access.ideal += stream.ideal;
  *stream.pattern_cost += stream.cost;
  if (stream.kept->size() < (access.space == Space::Shared ? kMostSharedRequests : kMostGlobalRequests))
    ++(*stream.kept)[request];

  AccessShare& share = *stream.share;
  ++share.requests;
  share.cost += stream.cost;
  share.ideal += stream.ideal;
  share.lines += stream.lines;
  work_.l1_cycles += stream.lines;
  if (stream.traffic != nullptr) {
    stream.traffic->add(request, access.kind, stamp_of(block_), work_);
    if (access.kind != ProbeKind::Load)
      work_.l2_sectors += stream.ideal + kPartialSectorWeight * (stream.cost - stream.ideal);
  }
  if (access.kind == ProbeKind::Atomic) count_atomic(stream, request, warp);
  for (SwappedAxes& swap : swaps_) {
    if (!swap.is_done()) swap.add(stream.share_number, access.space, warp, request);
  }
}

void LaunchCounter::count_atomic(Stream& stream, const Request& request, uint32_t warp) {
  AtomicUse& use = stream.share->atomics;
  stream.access->waits += stream.turns - 1;
  stream.share->waits += stream.turns - 1;
  stream.contention.add(request, stream.access->space, stamp_of(block_), use);
  if (std::exchange(stream.last_block, stamp_of(block_)) != stamp_of(block_)) stream.warps_of_block = 0;
  use.warps += (stream.warps_of_block >> warp & 1) == 0 ? 1 : 0;
  stream.warps_of_block |= 1U << warp;
  if (stream.access->space == Space::Shared && use.is_float) work_.l1_cycles += kCyclesOfSharedFloatTurn * stream.turns;
}

void LaunchCounter::add_arithmetic() {
  for (ProbeId probe = 0; probe < visits_.size(); ++probe) {
    const Stretch& stretch = facts_.stretches[probe];
    const auto warps = static_cast<double>(visits_[probe].warps), lanes = static_cast<double>(visits_[probe].lanes);
    if (warps == 0) continue;
    const double instructions = stretch.operations.instructions;
    work_.issued.add(stretch.operations, warps);
    work_.lane_instructions += lanes * instructions;
    work_.flops32 += lanes * stretch.flops32;
    work_.flops64 += lanes * stretch.flops64;
    if (const BranchUse* branch = stretch.branch ? branch_of(*stretch.branch) : nullptr)
      kernel_.idle_under[branch->place] += (warps - lanes / kWarpSize) * instructions;
  }
}

void LaunchCounter::finish() {
  const Dim3 grid = launch_.grid, block = launch_.block;
  ++kernel_.launches;
  kernel_.blocks += grid.count();
  kernel_.blocks_counted += static_cast<uint64_t>(work_.blocks);
  add_arithmetic();
  for (const auto& [key, stream] : streams_) {
    stream.access->contention = std::max(stream.access->contention, stream.contention.most_updates);
    stream.share->atomics.turns += stream.contention.most_turns;
    work_.atomic_turns = std::max(work_.atomic_turns, static_cast<double>(stream.contention.most_turns));
  }

  LaunchShape shape{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, facts_.static_shared_bytes};
  work_.threads = work_.blocks * shape.threads();
  work_.warps = work_.blocks * BlockNeeds{shape.threads(), 0, 0}.warps();
  const double scale = static_cast<double>(grid.count()) / std::max(work_.blocks, 1.0);
  std::map<uintptr_t, double> sizes;
  for (ir::BufferId id = 0; id < launch_.buffers.size(); ++id) {
    const instrument::Memory& memory = launch_.buffers[id];
    if (module_.buffers[id].is_dynamic) shape.shared_bytes += memory.bounds.end;
    const int64_t sectors = (memory.bounds.end - memory.bounds.begin) / kSectorBytes + 2;
    sizes[memory.address] = std::max(sizes[memory.address], static_cast<double>(sectors));
  }
  // The blocks that were not counted may use the same sectors, but cannot use more than there are.
  for (const auto& [address, traffic] : traffic_) {
    for (const int64_t sectors : {traffic.sectors_read, traffic.sectors_written})
      work_.memory_sectors += std::min(static_cast<double>(sectors), sizes[address] / scale);
  }

  ShapeTotals& totals = kernel_.shapes[shape];
  totals.work.add(work_, scale);
  ++totals.work.launches;
  totals.module = launch_.original;
  totals.last_busy_block = std::max(totals.last_busy_block, last_busy_block_);
  if (const Origin* origin = launch_.origin)
    totals.launched_at = {origin->file, static_cast<uint32_t>(origin->line), 0, origin->text};
}

}  // namespace lanewise::inspector
