#include "passes/simplify/version_interior.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "analysis/cost.h"
#include "analysis/speculation.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

constexpr double kLargestCopiedKernel = 2000;
constexpr Wide kWidestMargin = 16;
/// In a shorter row, most gangs touch an end.
constexpr Wide kShortestRow = 128;

/// Finds the edges of each axis, and how far from them the kernel treats threads apart.
class Edges {
 public:
  Edges(const Function& kernel, const Assumptions& assumptions) : axes_(kernel.variables.size()) {
    std::array<Wide, 3> least_last = {};
    for (int axis = 0; axis < 3; ++axis) {
      last[axis] = Wide{assumptions.max_grid[axis]} * (*assumptions.block)[axis] - 1;
      least_last[axis] = last[axis] - (*assumptions.block)[axis] - kWidestMargin;
    }
    for_each_node(kernel.body, [&](const Expr& node) {
      if (node->op == Op::GlobalIdx && node->range.high >= least_last[node->id])
        last[node->id] = std::min(last[node->id], node->range.high);
    });
    for_each_statement(kernel.body, [&](const Statement& statement) {
      const auto* branch = statement.as<If>();
      const bool blends = branch != nullptr && analysis::is_better_unconditional(branch->then_body);
      unsigned axes = 0;
      for_each_operand(statement, [&](const Expr& operand) { axes |= visit(operand, blends); });
      for_each_target(statement, [&](VariableId id) { axes_[id] |= axes; });
    });
  }

  std::array<Wide, 3> last = {};  ///< The highest index of a thread that does anything.
  std::array<Wide, 3> margin = {};
  unsigned indexing_axes = 0;  ///< A bit for each that the place of a load follows.
  std::array<bool, 3> is_costly =
      {};  ///< Whether there is more to save along that axis than a test of the thread's place.

 private:
  /// A bit for each axis that an integer follows, and one more if it follows data.
  unsigned visit(const Expr& node, bool blends) {
    constexpr unsigned kData = 8;
    if (node->op == Op::Variable) return axes_[node->id];
    if (node->op == Op::GlobalIdx) return 1U << node->id;
    unsigned axes = 0;
    for (const Expr& operand : node->operands) axes |= visit(operand, blends || node->op == Op::Select);
    if (node->op == Op::Load && axes < kData) indexing_axes |= axes;
    if (node->op == Op::Load || is_float(node->type)) return kData;
    if (!std::has_single_bit(axes) || axes == kData || node->operands.size() != 2 ||
        !is_integer(node->operands[0]->type))
      return axes;
    const int axis = std::countr_zero(axes);
    const size_t moving = node->operands[0]->op == Op::Constant ? 1 : 0;
    const std::optional<Wide> limit = integer_value(node->operands[1 - moving]);
    const bool is_place = node->operands[moving]->op == Op::GlobalIdx;
    Interval values = node->operands[moving]->range;
    if (is_place) values = values.meet({0, last[axis]});
    const Wide reach =
        limit && (moving == 0 || !has(node->op, Trait::Divides)) ? overshoot(node->op, values, *limit) : 0;
    if (reach > 0 && reach <= kWidestMargin) {
      margin[axis] = std::max(margin[axis], reach);
      is_costly[axis] |= !is_comparison(node->op) || !is_place || blends;
    }
    return axes;
  }

  /// How many of `values`, at one of their ends, an operation with `limit` treats apart.
  static Wide overshoot(Op op, Interval values, Wide limit) {
    if (values.high - values.low <= 2 * kWidestMargin) return 0;
    if (op == Op::Wrap) return -values.low;
    if (op == Op::Min || op == Op::Max) return std::min(limit - values.low, values.high - limit);
    if (is_comparison(op)) return std::min(limit - values.low, values.high - limit) + 1;
    const Wide period = op == Op::And ? limit + 1 : op == Op::Mod || op == Op::Remainder ? limit : 0;
    if (period <= 2 * kWidestMargin || (op == Op::And && (limit & period) != 0)) return 0;
    const Wide start = (values.low + kWidestMargin) / period * period;
    return std::max(start - values.low, values.high - (start + period - 1));
  }

  std::vector<unsigned> axes_;
};

}  // namespace

bool version_interior(Module& module, const Assumptions& assumptions) {
  Function& kernel = module.kernel();
  const bool has_shared = std::ranges::count(module.buffers, Space::Shared, &Buffer::space) != 0;
  if (!assumptions.block || has_shared || any_statement(kernel.body, may_cooperate) ||
      analysis::code_size(module, kernel.body) > kLargestCopiedKernel) {
    return false;
  }
  const Edges edges(kernel, assumptions);
  std::array<Interval, 3> interior;
  Expr is_inner = boolean(true);
  bool pays = false;
  for (int axis = 0; axis < 3; ++axis) {
    const Expr index = position(Op::GlobalIdx, axis);
    const Wide margin = edges.last[axis] >= 16 * edges.margin[axis] ? edges.margin[axis] : 0;
    interior[axis] = margin > 0 ? Interval{margin, edges.last[axis] - margin} : index->range;
    if (margin == 0) continue;
    pays |= edges.is_costly[axis] && (edges.indexing_axes >> axis & 1) != 0 && edges.last[axis] >= kShortestRow - 1;
    is_inner = make(Op::And, {is_inner, make(Op::Ge, {index, constant(index->type, interior[axis].low)})});
    is_inner = make(Op::And, {is_inner, make(Op::Le, {index, constant(index->type, interior[axis].high)})});
  }
  if (!pays) return false;
  If versions = {make(Op::InWholeGang, {is_inner}), kernel.body, kernel.body};
  rewrite_nodes(versions.then_body, [&](const Expr& node) {
    const Interval range = node->op == Op::GlobalIdx ? node->range.meet(interior[node->id]) : node->range;
    // A branch that only threads at the edge take is about to be removed.
    return with_range(node, range.empty() ? node->range : range);
  });
  const Span span = kernel.body.front().span;
  kernel.body = {{std::move(versions), span}};
  return true;
}

}  // namespace lanewise::passes
