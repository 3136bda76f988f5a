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
constexpr Wide kBranchCost = 8;
constexpr Wide kNever = 1 << 20;

Wide access_cost(const Module& module, const Expr& buffer) {
  return module.buffers[buffer->id].space == Space::Global ? kGuardedAccessCost : 1;
}

/// The size of one copy of `body` with its own loops unrolled, or `kNever` if it cannot or should not be copied.
Wide cost_of(const Module& module, const Block& body) {
  Wide cost = 0;
  for (const Statement& statement : body) {
    if (statement.as<While>() || is_barrier(statement) || statement.as<Break>() || statement.as<Continue>())
      return kNever;
    if (statement.as<Call>() || performs(statement, Effect::Atomic) || performs(statement, Effect::Report))
      cost += kCallCost;
    if (performs(statement, Effect::Write)) cost += access_cost(module, statement.as<Perform>()->operands[0]);
    if (statement.as<If>()) cost += kBranchCost;
    for_each_operand(statement, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        if (node->op == Op::Load) cost += access_cost(module, node->operands[0]);
        if (is_library_call(node->op)) cost += kCallCost;
        if (!node->operands.empty()) ++cost;
      });
    });
    const Wide copies = statement.as<For>() ? most_iterations(*statement.as<For>()) : 1;
    for_each_block(statement, [&](const Block& nested) { cost += copies * cost_of(module, nested); });
  }
  return std::min(cost, kNever);
}

/// More, if constant indices may let a local array live in registers.
Wide budget_for(const Module& module, const Block& body) {
  bool has_local = false;
  for_each_node(body, [&](const Expr& node) {
    has_local |= node->op == Op::Buffer && module.buffers[node->id].space == Space::Local;
  });
  return has_local ? 2 * kBudget : kBudget;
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
      if (!is_fixed || copies > kMostCopies || copies * cost_of(module, loop->body) > budget_for(module, loop->body)) {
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
