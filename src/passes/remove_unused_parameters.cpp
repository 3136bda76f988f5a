#include "passes/remove_unused_parameters.h"

#include <iterator>

#include "ir/walk.h"
#include "passes/call_graph.h"
#include "passes/liveness.h"
#include "passes/remove_dead_code.h"

namespace lanewise::passes {

using namespace ir;

void remove_unused_parameters(Module& module) {
  for (const FunctionId id : call_graph(module).callees_first) {
    Function& function = module.functions[id];
    if (function.instruction != nullptr) continue;
    const VariableSet needed = Liveness(function).at_entry();
    for (auto index = std::ssize(function.parameters) - 1; index >= 0; --index) {
      if (needed.contains(function.parameters[index])) continue;
      function.parameters.erase(function.parameters.begin() + index);
      for (Function& caller : module.functions) {
        for_each_statement(caller.body, [&](Statement& statement) {
          auto* call = statement.as<Call>();
          if (call != nullptr && call->callee == id) call->arguments.erase(call->arguments.begin() + index);
        });
      }
    }
  }
  remove_dead_code(module);
}

}  // namespace lanewise::passes
