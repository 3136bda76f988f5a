#include "passes/memory/join_branch_loads.h"

#include "analysis/speculation.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// The value of the assignment that `arm` starts with, if that is its only load.
Expr* leading_load(Block& arm) {
  auto* assign = arm.empty() ? nullptr : arm.front().as<Assign>();
  const bool loads = assign && assign->value->op == Op::Load && analysis::is_cheap(assign->value->operands[1]);
  return loads && analysis::is_better_unconditional(std::span(arm).subspan(1)) ? &assign->value : nullptr;
}

}  // namespace

void join_branch_loads(Module& module) {
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [&](Statement statement, Block& out) {
      auto* branch = statement.as<If>();
      Expr* first = branch && analysis::is_cheap(branch->condition) ? leading_load(branch->then_body) : nullptr;
      Expr* second = first != nullptr ? leading_load(branch->else_body) : nullptr;
      if (second != nullptr && (*first)->type == (*second)->type) {
        const VariableId element = function.add_variable({"", (*first)->type});
        out.push_back({Assign{element, make(Op::Select, {branch->condition, *first, *second})}, statement.span});
        for (Expr* load : {first, second}) *load = with_range(function.read(element), (*load)->range);
      }
      out.push_back(std::move(statement));
    });
  }
}

}  // namespace lanewise::passes
