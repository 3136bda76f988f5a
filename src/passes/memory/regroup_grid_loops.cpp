#include "passes/memory/regroup_grid_loops.h"

#include <algorithm>

#include "analysis/divergence.h"
#include "ir/blocks.h"
#include "ir/ranges.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

bool is_formula(const Expr& value) {
  return !any_node(value, [](const Expr& node) { return node->op == Op::Variable || node->op == Op::Load; });
}

/// `i = start ... while i < stop: ...; i += step` as a `For`. `before` are the statements that lead up to the loop.
std::optional<For> as_counted(const Statement& statement, std::span<const Statement> before, const Liveness& liveness) {
  if (const auto* counted = statement.as<For>()) return *counted;
  const auto* loop = statement.as<While>();
  const auto* advance = loop && !loop->body.empty() ? loop->body.back().as<Assign>() : nullptr;
  if (advance == nullptr || advance->value->op != Op::Add || loop->condition->op != Op::Lt) return std::nullopt;
  const VariableId counter = advance->target;
  const Expr current = read(counter, advance->value->type);
  const Expr& stop = loop->condition->operands[1];
  Block body(loop->body.begin(), loop->body.end() - 1);
  const bool stop_changes = any_node(stop, [&](const Expr& node) {
    return node->op == Op::Load || (node->op == Op::Variable && assigns(loop->body, node->id));
  });
  const auto start = std::find_if(before.rbegin(), before.rend(),
                                  [&](const Statement& earlier) { return assigns({&earlier, 1}, counter); });
  if (!equal(loop->condition->operands[0], current) || !equal(advance->value->operands[0], current) || stop_changes ||
      assigns(body, counter) || liveness.after(statement).contains(counter) || start == before.rend() ||
      !start->as<Assign>()) {
    return std::nullopt;
  }
  return For{counter, start->as<Assign>()->value, stop, advance->value->operands[1], std::move(body)};
}

/// Whether threads can break or continue the loop that has this body.
bool jumps(const Block& body) {
  return std::any_of(body.begin(), body.end(), [](const Statement& statement) {
    bool found = statement.as<Break>() || statement.as<Continue>();
    if (!is_loop(statement)) for_each_block(statement, [&](const Block& nested) { found = found || jumps(nested); });
    return found;
  });
}

/// Whether no thread's `value` is less than that of the grid's first thread, or anywhere near overflowing.
bool rises_with_position(const Expr& value) {
  return !any_node(value, [](const Expr& node) {
    const bool rises = node->operands.empty() || node->op == Op::Add || node->op == Op::Mul || node->op == Op::Convert;
    const bool scales = node->op == Op::Shl || node->op == Op::Shr || node->op == Op::Quotient;
    return !(rises || (scales && node->operands[1]->op == Op::Constant)) || !node->range.within({0, Wide{1} << 62}) ||
           (!node->operands.empty() && may_wrap(*node));
  });
}

Expr in_first_thread(const Expr& value) {
  return rewrite_nodes(value, [](const Expr& node) {
    return effect_of(node->op) == Effect::Thread || node->op == Op::BlockIdx ? constant(node->type, 0) : node;
  });
}

bool strides_over_grid(const For& loop, const Divergence& in_block) {
  const bool spans_grid =
      any_node(loop.step, [](const Expr& node) { return node->op == Op::GridDim || node->op == Op::GlobalDim; });
  const bool cooperates = any_statement(loop.body, [](const Statement& statement) {
    return is_barrier(statement) || performs(statement, Effect::Warp) || performs(statement, Effect::Report);
  });
  return spans_grid && loop.step->type == Scalar::Int64 && loop.step->range.low > 0 && is_formula(loop.step) &&
         is_formula(loop.start) && rises_with_position(loop.start) && !in_block.shape(loop.start).is_uniform() &&
         in_block.shape(loop.step).is_uniform() && in_block.shape(loop.stop).is_uniform() && !cooperates &&
         !jumps(loop.body);
}

}  // namespace

void regroup_grid_loops(Module& module) {
  Function& kernel = module.kernel();
  if (std::none_of(kernel.body.begin(), kernel.body.end(), is_loop)) return;
  const Divergence in_block(module, 0, std::nullopt, std::nullopt);
  for (size_t index = 0; index < kernel.body.size(); ++index) {
    Statement& statement = kernel.body[index];
    std::optional<For> loop = as_counted(statement, {kernel.body.data(), index}, in_block.liveness());
    if (!loop || !strides_over_grid(*loop, in_block)) continue;
    const VariableId base = kernel.add_variable({"", Scalar::Int64});
    const Expr first = in_first_thread(loop->start);
    const Expr ahead = make(Op::Sub, {loop->start, first});
    Block body = {{Perform{Op::Regroup}, statement.span},
                  {Assign{loop->counter, make(Op::Add, {ahead, kernel.read(base)})}, statement.span}};
    body.push_back(
        {If{make(Op::Lt, {kernel.read(loop->counter), loop->stop}), std::move(loop->body), {}}, statement.span});
    // No launch gets further, and below this no thread's counter overflows.
    const Expr stop = make(Op::Min, {loop->stop, int64(int64_t{1} << 62)});
    statement.node = For{base, first, stop, loop->step, std::move(body)};
  }
}

}  // namespace lanewise::passes
