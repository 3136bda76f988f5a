#include "analysis/call_graph.h"

#include "ir/walk.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

using Edges = std::vector<std::vector<FunctionId>>;

/// Appends the functions that `from` calls, directly or not, each after its own callees.
void reach(const Edges& calls, FunctionId from, std::vector<bool>& seen, std::vector<FunctionId>& order) {
  for (const FunctionId callee : calls[from]) {
    if (seen[callee]) continue;
    seen[callee] = true;
    reach(calls, callee, seen, order);
    order.push_back(callee);
  }
}

}  // namespace

CallGraph call_graph(const Module& module) {
  const size_t count = module.functions.size();
  Edges calls(count);
  for (FunctionId id = 0; id < count; ++id) {
    for_each_statement(module.functions[id].body, [&](const Statement& statement) {
      if (const auto* call = statement.as<Call>()) calls[id].push_back(call->callee);
    });
  }
  CallGraph graph;
  for (FunctionId id = 0; id < count; ++id) {
    std::vector<bool> seen(count);
    std::vector<FunctionId> order;
    reach(calls, id, seen, order);
    graph.recursive.push_back(seen[id]);
    if (id == 0) graph.callees_first = std::move(order);
  }
  graph.callees_first.push_back(0);
  return graph;
}

}  // namespace lanewise::analysis
