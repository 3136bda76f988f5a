#include "instrument/dependents.h"

#include "ir/blocks.h"

namespace lanewise::instrument {

using namespace ir;

Dependents::Dependents(const Module& module, Sources sources)
    : module_(module), sources_(std::move(sources)), variables_(module.functions.size()) {
  for (const auto& [function, variable] : sources_.variables) variables_[function].insert(variable);
  while (std::exchange(has_grown_, false)) {
    for (FunctionId id = 0; id < module.functions.size(); ++id) walk(id, module.functions[id].body, false);
  }
}

bool Dependents::has(FunctionId function, const Expr& value) const {
  return any_node(value, [&](const Expr& node) {
    return node->op == Op::Variable ? has(function, node->id) : sources_.node(*node);
  });
}

bool Dependents::walk(FunctionId function, const Block& block, bool is_controlled) {
  bool jumps = false;
  for (const Statement& statement : block) {
    bool depends = false;
    for_each_operand(statement, [&](const Expr& operand) { depends = depends || has(function, operand); });
    if (const auto* perform = statement.as<Perform>()) depends = depends || sources_.result(*perform);
    if (const auto* call = statement.as<Call>()) {
      const std::vector<VariableId>& parameters = module_.functions[call->callee].parameters;
      for (size_t k = 0; k < parameters.size(); ++k) {
        if (has(function, call->arguments[k])) add(variables_[call->callee], parameters[k]);
      }
      depends = has_results(call->callee);
    }
    if (depends || is_controlled) for_each_target(statement, [&](VariableId id) { add(variables_[function], id); });
    if (statement.as<Return>() && (depends || branching_.contains(function))) add(results_, function);
    jumps |= is_controlled && (statement.as<Break>() || statement.as<Continue>());
    for_each_block(statement, [&](const Block& nested) {
      if (depends && sources_.follows_control) {
        add(decided_, &statement);
        add(branching_, function);
      }
      if (!walk(function, nested, is_controlled || decides(statement))) return;
      if (is_loop(statement)) {
        add(decided_, &statement);
      } else {
        jumps = true;
      }
    });
  }
  return jumps;
}

}  // namespace lanewise::instrument
