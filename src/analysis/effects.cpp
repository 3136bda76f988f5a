#include "analysis/effects.h"

#include <algorithm>

#include "analysis/call_graph.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

CallEffects::CallEffects(const Module& module) : functions_(module.functions.size(), Reach::Listening) {
  for (const FunctionId id : call_graph(module).callees_first) {
    if (id == 0) continue;
    Reach reach = module.functions[id].instruction != nullptr ? Reach::Cooperation : Reach::Nothing;
    for_each_statement(module.functions[id].body, [&](const Statement& statement) {
      for_each_access(statement, [&](const Access&) { reach = std::max(reach, Reach::Memory); });
      reach = std::max(reach, reach_of(statement));
    });
    functions_[id] = reach;
  }
}

bool CallEffects::may_cooperate(const Statement& statement) const {
  return ir::may_cooperate(statement) && reach_of(statement) > Reach::Memory;
}

CallEffects::Reach CallEffects::reach_of(const Statement& statement) const {
  if (const auto* call = statement.as<Call>()) return functions_[call->callee];
  const auto* perform = statement.as<Perform>();
  if (perform == nullptr) return Reach::Nothing;
  if (accesses_memory(perform->op)) return perform->result ? Reach::Listening : Reach::Memory;
  return performs(statement, Effect::Fence) || perform->op == Op::Sleep ? Reach::Listening : Reach::Cooperation;
}

}  // namespace lanewise::analysis
