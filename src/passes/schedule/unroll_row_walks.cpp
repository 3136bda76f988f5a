#include "passes/schedule/unroll_row_walks.h"

#include <unordered_set>

#include "analysis/cost.h"
#include "analysis/linear_form.h"
#include "passes/schedule/offsets.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

constexpr int kStepsAtOnce = 4;
/// The size of the largest body, beside which a gather would cost little, and of all that are copied.
constexpr double kLargestWalk = 400, kAllWalks = 1200;

bool counts_plainly(const For& loop) {
  const bool start_changes = any_node(loop.start, [&](const Expr& node) {
    return node->op == Op::Load ||
           (node->op == Op::Variable && (node->id == loop.counter || assigns(loop.body, node->id)));
  });
  const bool is_straight = !any_statement(loop.body, [](const Statement& statement) {
    return !statement.as<Assign>() && !statement.as<If>() && !access_of(statement);
  });
  const bool rises = is_constant(loop.step, 1) && loop.start->range.low >= 0;
  const bool falls =
      is_constant(loop.step, -1) && loop.stop->range.within({-1, Interval::of(loop.step->type).high - kStepsAtOnce});
  return (rises || falls) && is_signed(loop.step->type) && !start_changes && is_straight &&
         most_iterations(loop) >= kStepsAtOnce;
}

bool walks_row(const For& loop, LanesApart& lanes_apart) {
  KnownOffsets known;
  int walks = 0, gathers = 0;
  for (const Statement& statement : loop.body) {
    if (const auto access = statement.as<Assign>() ? as_groupable_load(statement) : as_groupable_store(statement)) {
      const Expr offset = known.resolved(access->offset);
      const bool moves_otherwise =
          any_node(offset, [&](const Expr& node) { return node->op == Op::Variable && assigns(loop.body, node->id); });
      const bool steps = LinearForm(offset).slope(loop.counter).value_or(0) * access->unit == access->width();
      if ((moves_otherwise || steps) && lanes_apart(*access)) ++(moves_otherwise ? gathers : walks);
    }
    known.go_past(statement);
  }
  // Among many other gathers, the few that are saved do not repay four copies of the rest.
  return walks > 0 && gathers <= 2 * walks && lanes_apart.is_uniform(loop.start) && lanes_apart.is_uniform(loop.stop);
}

void append_unrolled(const For& loop, Span span, Block& out) {
  const Wide direction = loop.step->range.low;
  const auto steps = [&](Wide count) { return constant(loop.step->type, direction * count); };
  const Expr &low = direction > 0 ? loop.start : loop.stop, &high = direction > 0 ? loop.stop : loop.start;
  const Expr top = high->range.low >= low->range.high ? high : make(Op::Max, {high, low});
  const Expr &start = direction > 0 ? low : top, &stop = direction > 0 ? top : low;
  For whole = {loop.counter, start, make(Op::Sub, {stop, steps(kStepsAtOnce - 1)}), steps(kStepsAtOnce), {}};
  Block body = loop.body;
  KnownOffsets known;
  for (Statement& statement : body) {
    if (as_groupable_store(statement))
      statement.as<Perform>()->operands[1] = known.resolved(access_of(statement)->offset);
    known.go_past(statement);
  }
  for (int step = 0; step < kStepsAtOnce; ++step) {
    Block copy = body;
    rewrite_nodes(copy, [&](const Expr& node) {
      if (step == 0 || node->op != Op::Variable || node->id != loop.counter) return node;
      const auto earlier = [&](Wide value) { return std::clamp<Wide>(value - direction * step, 0, top->range.high); };
      const Interval first = {earlier(node->range.low), earlier(node->range.high)};
      return make_exact(Op::Add, {with_range(node, first), steps(step)}, node->range);
    });
    append(whole.body, std::move(copy));
  }
  out.push_back({std::move(whole), span});
  const Expr left = make(Op::And, {make(Op::Sub, {top, low}), constant(top->type, kStepsAtOnce - 1)});
  if (is_constant(left, 0)) return;
  const Expr rest = make_exact(Op::Sub, {stop, make(Op::Mul, {left, steps(1)})}, {low->range.low, top->range.high});
  out.push_back({For{loop.counter, rest, stop, loop.step, loop.body}, span});
}

}  // namespace

bool unroll_row_walks(Module& module, const Assumptions& assumptions) {
  LanesApart lanes_apart(module, assumptions);
  std::unordered_set<const Statement*> walks;
  double budget = kAllWalks;
  for_each_statement(module.kernel().body, [&](const Statement& statement) {
    const auto* loop = statement.as<For>();
    if (loop == nullptr || !counts_plainly(*loop)) return;
    const double size = code_size(module, loop->body);
    if (size > std::min(kLargestWalk, budget) || !walks_row(*loop, lanes_apart)) return;
    budget -= size;
    walks.insert(&statement);
  });
  if (walks.empty()) return false;
  const auto unroll_in = [&](auto& self, Block& block) -> void {
    Block out;
    for (Statement& statement : block) {
      if (walks.erase(&statement) != 0) {
        append_unrolled(*statement.as<For>(), statement.span, out);
      } else {
        for_each_block(statement, [&](Block& nested) { self(self, nested); });
        out.push_back(std::move(statement));
      }
    }
    block = std::move(out);
  };
  unroll_in(unroll_in, module.kernel().body);
  return true;
}

}  // namespace lanewise::passes
