#include "passes/simplify/unroll_loops.h"

#include <algorithm>
#include <optional>

#include "analysis/cost.h"
#include "ir/access.h"
#include "ir/blocks.h"
#include "ir/exits.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// In units of about one instruction. A larger budget buys little speed and costs compile time.
constexpr double kBudget = 640;
constexpr Wide kMostCopies = 32;
constexpr int kMostSteps = 10;

bool leaves(const Statement& statement) { return statement.as<Break>() || statement.as<Continue>(); }

/// The size of one copy of `body` with its own loops unrolled. Unbounded if it cannot or should not be copied.
double size_of_copy(const Module& module, const Block& body) {
  // Where lanes meet again may follow from the form of the code.
  const bool must_stay =
      any_statement(body, is_barrier) || (any_statement(body, leaves) && any_statement(body, may_cooperate));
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

/// How often `loop` runs after `before`, if one variable decides that alone, as in the steps of a reduction.
std::optional<int> steps_of(const While& loop, const Block& before) {
  Expr variable;
  for_each_node(loop.condition, [&](const Expr& node) { variable = node->op == Op::Variable ? node : variable; });
  if (!variable || !is_integer(variable->type)) return std::nullopt;
  const auto changes = [&](const Statement& statement) { return assigns({&statement, 1}, variable->id); };
  const auto step = std::ranges::find_if(loop.body, changes);
  if (std::ranges::count_if(loop.body, changes) != 1 || !step->as<Assign>()) return std::nullopt;
  Expr value = value_after(before, variable->id);
  const auto folded = [&](const Expr& formula) {
    return rewrite_nodes(formula, [&](const Expr& node) { return equal(node, variable) ? value : node; });
  };
  for (int steps = 0; value && value->op == Op::Constant && steps <= kMostSteps; ++steps) {
    const std::optional<Wide> goes_on = integer_value(folded(loop.condition));
    if (goes_on != 1) return goes_on ? std::optional(steps) : std::nullopt;
    value = folded(step->as<Assign>()->value);
  }
  return std::nullopt;
}

bool unroll_steps(const Module& module, const While& loop, Block& out) {
  // Each barrier's copy takes long to compile, and only a division by the step is worth that.
  bool divides = false;
  for_each_node(loop.body, [&](const Expr& node) {
    divides |= has(node->op, Trait::Divides) && node->operands[1]->op != Op::Constant;
  });
  if (!divides && any_statement(loop.body, is_barrier)) return false;
  const std::optional<int> steps = steps_of(loop, out);
  if (!steps || any_statement(loop.body, leaves) || *steps * worst_cost(module, loop.body, Measure::Size) > kBudget)
    return false;
  for (int step = 0; step < *steps; ++step) append(out, loop.body);
  return true;
}

bool unroll_counted(const Module& module, Function& function, const For& loop, Span span, Block& out) {
  if (!integer_value(loop.start) || !integer_value(loop.stop) || !integer_value(loop.step)) return false;
  const Wide copies = most_iterations(loop);
  if (copies > kMostCopies ||
      static_cast<double>(copies) * size_of_copy(module, loop.body) > budget_for(module, loop.body, copies)) {
    return false;
  }
  Block body = loop.body, all;
  remove_continues(function, body);
  for (Wide copy = 0; copy < copies; ++copy) {
    const Wide counter = loop.start->range.low + copy * loop.step->range.low;
    all.push_back({Assign{loop.counter, constant(loop.start->type, counter)}, span});
    append(all, body);
  }
  remove_breaks(function, all);
  append(out, std::move(all));
  return true;
}

}  // namespace

bool unroll_loops(Module& module) {
  bool found = false;
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [&](Statement statement, Block& out) {
      const bool is_unrolled = statement.as<For>()
                                   ? unroll_counted(module, function, *statement.as<For>(), statement.span, out)
                                   : statement.as<While>() && unroll_steps(module, *statement.as<While>(), out);
      found |= is_unrolled;
      if (!is_unrolled) out.push_back(std::move(statement));
    });
  }
  return found;
}

}  // namespace lanewise::passes
