#include "passes/simplify/unroll_loops.h"

#include "analysis/cost.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// In units of about one instruction. A larger budget buys little speed and costs compile time.
constexpr double kBudget = 640;
constexpr Wide kMostCopies = 32;
constexpr double kGuardedAccessCost = 24, kCallCost = 40, kBranchCost = 8;

/// The size of one copy of `body` with its own loops unrolled. Unbounded if it cannot or should not be copied.
double size_of_copy(const Module& module, const Block& body) {
  const auto of_access = [&](const Access& access) {
    return module.buffers[access.buffer_id()].space == Space::Global ? kGuardedAccessCost : 1;
  };
  const auto of_statement = [&](const Statement& statement) -> double {
    if (is_barrier(statement) || statement.as<Break>() || statement.as<Continue>()) return kUnboundedCost;
    if (statement.as<Call>() || performs(statement, Effect::Atomic) || performs(statement, Effect::Report))
      return kCallCost;
    if (const std::optional<Access> store = access_of(statement)) return of_access(*store);
    return statement.as<If>() ? kBranchCost : 0;
  };
  const auto of_node = [&](const Node& node) -> double {
    if (node.operands.empty()) return 0;
    return 1 + (node.op == Op::Load ? of_access(Access(node)) : is_library_call(node.op) ? kCallCost : 0);
  };
  return worst_cost(body, {of_statement, of_node});
}

/// More, if constant indices may let a local array live in registers.
double budget_for(const Module& module, const Block& body) {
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
      if (!is_fixed || copies > kMostCopies ||
          static_cast<double>(copies) * size_of_copy(module, loop->body) > budget_for(module, loop->body)) {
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
