#include "passes/gang_layout.h"

#include <algorithm>

#include "passes/blocks.h"
#include "passes/divergence.h"
#include "passes/usage.h"

namespace lanewise::passes {

using namespace ir;

namespace {

using Kind = GangLayout::Kind;

/// A statement inside a loop counts this many times.
constexpr double kLoopWeight = 8;

bool any_node_in(const Module& module, auto test) {
  bool found = false;
  for (const Function& function : module.functions) {
    for_each_node(function.body, [&](const Expr& node) { found = found || test(*node); });
  }
  return found;
}

bool can_fuse(const Module& module, const Usage& usage, int axis) {
  const auto is_shared = [](const Buffer& buffer) { return buffer.space == Space::Shared; };
  if (usage.block_barrier || usage.grid_barrier || usage.prints ||
      std::any_of(module.buffers.begin(), module.buffers.end(), is_shared)) {
    return false;
  }
  return !any_node_in(module, [&](const Node& node) {
    return node.op == Op::LaneId ||
           ((node.op == Op::ThreadIdx || node.op == Op::BlockIdx) && node.id == static_cast<uint32_t>(axis));
  });
}

/// A guess at the instructions that one gang executes.
class CostModel {
 public:
  CostModel(const Module& module, const GangLayout& layout, std::optional<Dim3> block, int lanes_in_register)
      : module_(module),
        divergence_(module, 0, layout, block),
        width_(layout.width),
        registers_(std::max(1, layout.width / lanes_in_register)) {}

  double of(const Block& block) const {
    double cost = 0;
    for (const Statement& statement : block) {
      for_each_operand(
          statement, [&](const Expr& operand) { for_each_node(operand, [&](const Expr& node) { cost += of(node); }); });
      if (performs(statement, Effect::Write)) cost += access(statement.as<Perform>()->operands);
      for_each_block(statement,
                     [&](const Block& nested) { cost += (is_loop(statement) ? kLoopWeight : 1) * of(nested); });
    }
    return cost;
  }

 private:
  double of(const Expr& node) const {
    if (node->op == Op::Load) return access(node->operands);
    if (node->operands.empty()) return 0;
    return divergence_.shape(node).is_varying() ? registers_ : 0.5;
  }

  double access(const std::vector<Expr>& operands) const {
    const Shape offset = divergence_.shape_unless_wrapped(operands[1]);
    if (module_.buffers[operands[0]->id].space == Space::Local) return offset.is_uniform() ? registers_ : 3 * width_;
    if (offset.is_uniform()) return 2;
    if (offset.kind == Shape::Kind::Affine && std::abs(offset.stride) <= 4)
      return 2.0 + registers_ * static_cast<double>(std::abs(offset.stride));
    return 3 * width_;
  }

  const Module& module_;
  Divergence divergence_;
  int width_;
  int registers_;
};

}  // namespace

GangLayout choose_gang_layout(const Module& module, std::optional<Dim3> block, int vector_bits, int width) {
  const Usage usage = usage_of(module);
  if (usage.warp) {
    const bool rows_are_warps = block && (block->x % kWarpSize == 0 || block->x == block->count());
    return {rows_are_warps ? Kind::Rows : Kind::Linear, kWarpSize};
  }
  // Two registers to a value hide the latency of arithmetic; more would spill.
  const int lanes = vector_bits / 32;
  const int widest = width != 0 ? width : std::min(2 * lanes, kWarpSize);
  const int narrowest = width != 0 ? width : std::max(4, lanes / 2);
  // Prints come in the order of the threads only if gangs lie along x.
  const bool any_axis = block && !usage.prints;

  GangLayout best;
  double lowest = 0;
  const auto consider = [&](GangLayout layout) {
    const bool fills = !block || layout.kind == Kind::Fused;
    const double threads =
        fills ? layout.width : static_cast<double>(block->count()) / static_cast<double>(layout.gangs_in(*block));
    const double cost = (8 + CostModel(module, layout, block, lanes).of(module.kernel().body)) / threads;
    // An earlier candidate wins a near tie.
    if (lowest == 0 || cost < 0.9 * lowest) {
      best = layout;
      lowest = cost;
    }
  };
  for (int axis = 0; axis < (any_axis ? 3 : 1); ++axis) {
    if (axis > 0 && (*block)[axis] == 1) continue;
    if (can_fuse(module, usage, axis)) {
      consider({Kind::Fused, widest, axis});
      continue;
    }
    for (int candidate = widest; candidate >= narrowest; candidate /= 2) {
      consider({Kind::Rows, candidate, axis});
      if (!block || (*block)[axis] % candidate == 0) break;
    }
  }
  if (block && best.kind == Kind::Rows && (*block)[best.axis] % best.width != 0) consider({Kind::Linear, widest});
  return best;
}

}  // namespace lanewise::passes
