#include "passes/simplify/remove_dead_code.h"

#include "analysis/variable_set.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

VariableSet needed_variables(const Function& function) {
  std::vector<std::vector<const Expr*>> assigned(function.variables.size());
  std::vector<const Expr*> pending;
  for_each_statement(function.body, [&](const Statement& statement) {
    const auto* assign = statement.as<Assign>();
    for_each_operand(statement,
                     [&](const Expr& operand) { (assign ? assigned[assign->target] : pending).push_back(&operand); });
  });
  VariableSet needed(function.variables.size());
  while (!pending.empty()) {
    const Expr& value = *pending.back();
    pending.pop_back();
    for_each_node(value, [&](const Expr& node) {
      if (node->op != Op::Variable || needed.contains(node->id)) return;
      needed.insert(node->id);
      pending.insert(pending.end(), assigned[node->id].begin(), assigned[node->id].end());
    });
  }
  return needed;
}

/// Says whether a branch or loop went, whose operands may have been all that kept other code alive.
bool sweep(Function& function) {
  const VariableSet needed = needed_variables(function);
  bool removed_construct = false;
  rewrite_statements(function.body, [&](Statement statement, Block& out) {
    if (const auto* assign = statement.as<Assign>(); assign && !needed.contains(assign->target)) return;
    if (auto* perform = statement.as<Perform>(); perform && perform->result && !needed.contains(*perform->result)) {
      perform->result.reset();
    }
    bool is_empty = statement.as<If>() || statement.as<For>() || statement.as<Scope>();
    for_each_block(statement, [&](const Block& nested) { is_empty = is_empty && nested.empty(); });
    removed_construct |= is_empty;
    if (!is_empty) out.push_back(std::move(statement));
  });
  return removed_construct;
}

}  // namespace

void remove_dead_code(Function& function) {
  while (sweep(function)) {
  }
}

void remove_dead_code(Module& module) {
  for (Function& function : module.functions) remove_dead_code(function);
}

}  // namespace lanewise::passes
