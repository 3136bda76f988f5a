#include "passes/lower/inline_calls.h"

#include <algorithm>

#include "analysis/call_graph.h"
#include "analysis/liveness.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

bool returns(const Statement& statement) {
  bool found = statement.as<Return>() != nullptr;
  if (statement.as<Scope>()) return false;
  for_each_block(statement,
                 [&](const Block& nested) { found = found || std::any_of(nested.begin(), nested.end(), returns); });
  return found;
}

void inline_call(Function& caller, const Function& callee, const Call& call, Span span, Block& out) {
  const auto first = static_cast<VariableId>(caller.variables.size());
  caller.variables.insert(caller.variables.end(), callee.variables.begin(), callee.variables.end());
  VariableSet unassigned = Liveness(callee).at_entry();
  for (size_t k = 0; k < call.arguments.size(); ++k) {
    out.push_back({Assign{first + callee.parameters[k], call.arguments[k]}, span});
    unassigned.erase(callee.parameters[k]);
  }
  unassigned.for_each([&](VariableId id) {
    const Scalar type = callee.variables[id].type;
    if (type != Scalar::Buffer) out.push_back({Assign{first + id, constant(type, 0)}, span});
  });
  Block body = callee.body;
  rename_variables(body, [&](VariableId id) { return first + id; });
  assign_results(body, call.results);
  if (!body.empty() && body.back().as<Return>()) body.pop_back();
  // The scope starts as late as it can: a barrier outside it is not troubled by threads that return at different
  // places.
  const auto first_return = std::find_if(body.begin(), body.end(), returns);
  std::move(body.begin(), first_return, std::back_inserter(out));
  body.erase(body.begin(), first_return);
  if (!body.empty()) out.push_back({Scope{callee.name, std::move(body)}, span});
}

void drop_unused_functions(Module& module) {
  std::vector<FunctionId> kept = call_graph(module).callees_first;
  std::sort(kept.begin(), kept.end());
  std::vector<FunctionId> moved_to(module.functions.size());
  std::vector<Function> functions;
  for (const FunctionId id : kept) {
    moved_to[id] = static_cast<FunctionId>(functions.size());
    functions.push_back(std::move(module.functions[id]));
  }
  module.functions = std::move(functions);
  for (Function& function : module.functions) {
    for_each_statement(function.body, [&](Statement& statement) {
      if (auto* call = statement.as<Call>()) call->callee = moved_to[call->callee];
    });
  }
  for (Buffer& buffer : module.buffers) buffer.owner = moved_to[buffer.owner];
}

}  // namespace

void assign_results(Block& block, const std::vector<VariableId>& results) {
  rewrite_statements(block, [&](Statement statement, Block& out) {
    if (auto* exit = statement.as<Return>()) {
      for (size_t k = 0; k < exit->values.size(); ++k)
        out.push_back({Assign{results[k], exit->values[k]}, statement.span});
      exit->values.clear();
    }
    out.push_back(std::move(statement));
  });
}

void inline_calls(Module& module, const std::vector<bool>& kept) {
  const CallGraph graph = call_graph(module);
  for (const FunctionId id : graph.callees_first) {
    Function& caller = module.functions[id];
    rewrite_statements(caller.body, [&](Statement statement, Block& out) {
      const auto* call = statement.as<Call>();
      if (call == nullptr || graph.recursive[call->callee] || (!kept.empty() && kept[call->callee])) {
        out.push_back(std::move(statement));
        return;
      }
      inline_call(caller, module.functions[call->callee], *call, statement.span, out);
    });
  }
  drop_unused_functions(module);
}

}  // namespace lanewise::passes
