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

/// The size of one copy of `body` with its own loops unrolled. Unbounded if it cannot or should not be copied.
double size_of_copy(const Module& module, const Block& body) {
  const bool must_stay = any_statement(body, [](const Statement& statement) {
    return is_barrier(statement) || statement.as<Break>() || statement.as<Continue>();
  });
  return must_stay ? kUnboundedCost : worst_cost(module, body, Measure::Size);
}

/// More, if constant indices may let a local array live in registers. A long one would not fit.
double budget_for(const Module& module, const Block& body, Wide copies) {
  bool has_local = false;
  for_each_node(body, [&](const Expr& node) {
    has_local |= node->op == Op::Buffer && module.buffers[node->id].space == Space::Local;
  });
  return !has_local ? kBudget : copies <= kMostCopies / 2 ? 4 * kBudget : 2 * kBudget;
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
          static_cast<double>(copies) * size_of_copy(module, loop->body) > budget_for(module, loop->body, copies)) {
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
