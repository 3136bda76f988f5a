#include "passes/simplify/remove_unused_parameters.h"

#include <iterator>

#include "analysis/call_graph.h"
#include "analysis/liveness.h"
#include "ir/walk.h"
#include "passes/simplify/remove_dead_code.h"

namespace lanewise::passes {

using namespace analysis;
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
