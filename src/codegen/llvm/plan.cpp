#include "codegen/llvm/plan.h"

#include <algorithm>
#include <bit>

#include "analysis/array_arguments.h"
#include "analysis/sums.h"
#include "codegen/llvm/sum_log.h"
#include "ir/access.h"
#include "ir/blocks.h"
#include "support/sizes.h"

namespace lanewise::cpu {

using ir::Op;

namespace {

/// For each buffer, the size of all its accesses if they are aligned and agree, else 0; -1 if it has none.
std::vector<int> access_sizes(const ir::Module& module) {
  std::vector<int> sizes(module.buffers.size(), -1);
  for (const ir::Function& function : module.functions) {
    for_each_access(function.body, [&](const ir::Access& access) {
      int& size = sizes[access.buffer_id()];
      size = access.unit == access.width() && (size == -1 || size == access.unit) ? access.unit : 0;
    });
  }
  return sizes;
}

}  // namespace

Plan::Plan(const passes::Scheduled& scheduled, const ir::Assumptions& assumptions, const Target& target)
    : module(scheduled.module),
      assumptions(assumptions),
      target(target),
      usage(analysis::usage_of(module)),
      bounds(module, assumptions),
      schedule(scheduled.schedule),
      layout(schedule.layout),
      row_sites(scheduled.row_sites),
      placements(module.buffers.size()) {
  analysis::for_each_array_argument(module.argument_types,
                                    [&](const ArrayType& array, size_t word) { place_argument(array, word); });
  // A debugger shows every array in one piece, and watches each write.
  const bool is_plain = module.options.debuggable;
  const std::vector<int> sizes = is_plain ? std::vector(module.buffers.size(), 0) : access_sizes(module);
  if (!is_plain && schedule.streams) choose_streams();
  place_sums();
  for (ir::BufferId id = 0; id < module.buffers.size(); ++id) {
    const ir::Buffer& buffer = module.buffers[id];
    if (sizes[id] < 0 || buffer.is_dynamic) continue;
    if (buffer.space == Space::Shared) placements[id].offset = reserve_in_block(buffer.bytes + kPadding);
    if (buffer.space == Space::Local)
      placements[id] = {.offset = reserve_in_gang(rounded_up<uint64_t>(buffer.bytes, 8) * layout.width),
                        .interleaved = sizes[id]};
  }
}

uint64_t Plan::reserve(uint64_t& used, uint64_t bytes) {
  const uint64_t offset = rounded_up(used, std::min<uint64_t>(std::bit_ceil(bytes), 64));
  used = offset + bytes;
  return offset;
}

void Plan::place_argument(const ArrayType& array, size_t word) {
  Placement& placement = placements[module.inputs[word].id];
  placement.word = static_cast<int32_t>(word);
  placement.unit = array.unit;
  placement.ascends = true;
  for (int axis = 0; axis < array.ndim && array.order == Order::Any; ++axis) {
    placement.ascends &= !assumptions.inputs.empty() && assumptions.inputs[word + 1 + array.ndim + axis].low >= 0;
  }
}

void Plan::choose_streams() {
  if (!assumptions.disjoint || usage.fence || usage.grid_barrier || module.functions.size() > 1) return;
  for (ir::BufferId id = 0; id < module.buffers.size(); ++id) {
    placements[id].is_streamed =
        module.buffers[id].space == Space::Global && usage.buffers[id].written && !usage.buffers[id].read;
  }
  const auto rule_out = [&](const ir::Block& block, auto test) {
    for_each_statement(block, [&](const ir::Statement& statement) {
      const auto* store = statement.as<ir::Perform>();
      if (store && store->op == Op::Store && test(*store)) placements[store->operands[0]->id].is_streamed = false;
    });
  };
  // Writing a line twice is slow once it has left the caches.
  rule_out(module.kernel().body,
           [&](const ir::Perform& store) { return store.site != usage.buffers[store.operands[0]->id].write_site; });
  for_each_statement(module.kernel().body, [&](const ir::Statement& statement) {
    if (!ir::is_loop(statement) || runs_parts_of_gang(statement)) return;
    for_each_block(statement, [&](const ir::Block& body) {
      const auto* first = body.empty() ? nullptr : body[0].as<ir::Perform>();
      if (first == nullptr || first->op != Op::Regroup) rule_out(body, [](const ir::Perform&) { return true; });
    });
  });
}

void Plan::place_sums() {
  for (const auto& [id, type] : analysis::summed_arrays(module, assumptions)) {
    Placement& placement = placements[id];
    placement.summed = type;
    placement.has_private_sums = is_integer(type) && placement.ascends;
    if (placement.has_private_sums) placement.offset = reserve_in_block(kMostPrivateSumBytes);
  }
  // A sum at a fixed place may be a count of progress, which somebody is watching.
  for_each_access(module.kernel().body, [&](const ir::Access& access) {
    if (access.kind != ir::Access::Kind::Atomic || access.buffer->op != Op::Buffer || access.offset->op == Op::Constant)
      return;
    Placement& placement = placements[access.buffer_id()];
    if (placement.summed && !placement.log) placement.log = reserve_in_block(sizeof(SumLog));
  });
}

bool Plan::streams_stores() const {
  return std::any_of(placements.begin(), placements.end(),
                     [](const Placement& placement) { return placement.is_streamed; });
}

}  // namespace lanewise::cpu
