#include "passes/lower/initialize_variables.h"

#include "analysis/liveness.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

void initialize_variables(Module& module) {
  for (Function& function : module.functions) {
    VariableSet zeroed = Liveness(function).at_entry();
    VariableSet assigned(function.variables.size());
    for_each_statement(function.body, [&](const Statement& statement) {
      for_each_target(statement, [&](VariableId id) { assigned.insert(id); });
    });
    Block body;
    for (const VariableId parameter : function.parameters) zeroed.erase(parameter);
    for (Input& input : module.inputs) {
      if (&function != &module.kernel() || input.type == Scalar::Buffer) continue;
      zeroed.erase(input.id);
      if (!assigned.contains(input.id)) continue;
      const VariableId copy = std::exchange(input.id, function.add_variable(function.variables[input.id]));
      body.push_back({Assign{copy, function.read(input.id)}, function.span});
    }
    zeroed.for_each(
        [&](VariableId id) { body.push_back({Assign{id, constant(function.variables[id].type, 0)}, function.span}); });
    append(body, std::move(function.body));
    function.body = std::move(body);
  }
}

}  // namespace lanewise::passes
