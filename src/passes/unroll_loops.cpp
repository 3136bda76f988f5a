#include "passes/unroll_loops.h"

#include "passes/blocks.h"
#include "passes/lower_loops.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// In units of about one instruction. A larger budget buys little speed and costs compile time.
constexpr Wide kBudget = 640;
constexpr Wide kMostCopies = 32;
constexpr Wide kGuardedAccessCost = 24;
constexpr Wide kCallCost = 40;

Wide access_cost(const Module& module, const Expr& buffer) {
  return module.buffers[buffer->id].space == Space::Global ? kGuardedAccessCost : 1;
}

/// The size of one copy of `body`, or more than the budget if it cannot or should not be copied.
Wide cost_of(const Module& module, const Block& body) {
  Wide cost = 0;
  for_each_statement(body, [&](const Statement& statement) {
    if (is_loop(statement) || is_barrier(statement) || statement.as<Break>() || statement.as<Continue>())
      cost += kBudget + 1;
    if (statement.as<Call>() || performs(statement, Effect::Atomic) || performs(statement, Effect::Report))
      cost += kCallCost;
    if (performs(statement, Effect::Write)) cost += access_cost(module, statement.as<Perform>()->operands[0]);
    if (statement.as<If>()) cost += 8;
  });
  for_each_node(body, [&](const Expr& node) {
    if (node->op == Op::Load) cost += access_cost(module, node->operands[0]);
    if (info(node->op).typing == Typing::Library) cost += kCallCost;
    if (!node->operands.empty()) ++cost;
  });
  return cost;
}

}  // namespace

bool unroll_loops(Module& module) {
  bool found = false;
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [&](Statement statement, Block& out) {
      const auto* loop = statement.as<For>();
      const bool is_fixed =
          loop && integer_value(loop->start) && integer_value(loop->stop) && integer_value(loop->step);
      const Wide copies = is_fixed ? most_iterations(*loop) : 0;
      if (!is_fixed || copies > kMostCopies || copies * cost_of(module, loop->body) > kBudget) {
        out.push_back(std::move(statement));
        return;
      }
      found = true;
      for (Wide copy = 0; copy < copies; ++copy) {
        const Wide counter = loop->start->range.low + copy * loop->step->range.low;
        out.push_back({Assign{loop->counter, constant(loop->start->type, counter)}, statement.span});
        append(out, loop->body);
      }
    });
  }
  return found;
}

}  // namespace lanewise::passes
