#include "analysis/gang_layout.h"

#include <algorithm>

#include "analysis/usage.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

using Kind = GangLayout::Kind;

/// Whether the kernel can tell where one block ends along `axis` and the next begins.
bool sees_block_edges(const Module& module, int axis) {
  const auto is_shared = [](const Buffer& buffer) { return buffer.space == Space::Shared; };
  bool found = std::any_of(module.buffers.begin(), module.buffers.end(), is_shared);
  for (const Function& function : module.functions) {
    found = found || any_statement(function.body, [](const Statement& statement) {
              return is_barrier(statement) && statement.as<Perform>()->op != Op::Regroup;
            });
    for_each_node(function.body, [&](const Expr& node) {
      const bool is_position = node->op == Op::ThreadIdx || node->op == Op::BlockIdx;
      found = found || node->op == Op::LaneId || (is_position && node->id == static_cast<uint32_t>(axis));
    });
  }
  return found;
}

}  // namespace

std::vector<GangLayout> gang_layouts(const Module& module, const Assumptions& assumptions, int vector_bits, int width) {
  const std::optional<Dim3>& block = assumptions.block;
  const Usage usage = usage_of(module);
  if (usage.warp || usage.hooks) return {GangLayout::of_warps(block)};

  std::vector<GangLayout> layouts;
  // Two registers to a value, if rows are long enough, hide the latency of arithmetic.
  const int lanes = vector_bits / 32;
  const int usual = width != 0 ? width : std::min(2 * lanes, kWarpSize);
  const int widest = width != 0 || !block ? usual : std::min(2 * usual, kWarpSize);
  const int narrowest = width != 0 ? width : 4;
  // Prints come in the order of the threads only if gangs lie along x, within one block.
  const auto kind_along = [&](int axis) {
    const bool is_flat = !block || (*block)[axis] == 1;
    return usage.prints || usage.taps || (usage.block_barrier && is_flat) || sees_block_edges(module, axis)
               ? Kind::Rows
               : Kind::Fused;
  };
  for (int axis = 0; axis < (block && !usage.prints ? 3 : 1); ++axis) {
    const int length = block ? static_cast<int>((*block)[axis]) : 0;
    if (axis > 0 && length == 1) continue;
    const Kind kind = kind_along(axis);
    int candidate = width != 0 || !block ? usual : std::max(narrowest, std::min(lanes, 8));
    while (kind == Kind::Rows && candidate > narrowest && length % candidate != 0 && length < 4 * candidate)
      candidate /= 2;
    for (; candidate <= widest; candidate *= 2) layouts.push_back({kind, candidate, axis});
  }
  if (block && kind_along(0) == Kind::Rows && block->x % usual != 0) layouts.push_back({Kind::Linear, usual});
  // Where nearly all the work is gathers, or each thread has a row of its own, lanes only get in the way.
  if (width == 0) layouts.push_back({kind_along(0), 1});
  return layouts;
}

}  // namespace lanewise::analysis
