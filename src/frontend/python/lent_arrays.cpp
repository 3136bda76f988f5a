#include "frontend/python/lent_arrays.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "analysis/call_graph.h"
#include "analysis/liveness.h"
#include "frontend/python/origins.h"

namespace lanewise::frontend {
namespace {

using BufferSet = std::set<ir::BufferId>;

void for_each_call(const ir::Function& function, const auto& visit) {
  ir::for_each_statement(function.body, [&](const ir::Statement& statement) {
    if (const auto* call = statement.as<ir::Call>()) visit(statement, *call);
  });
}

class Loans {
 public:
  explicit Loans(Program& program) : program_(program), module_(program.module), graph_(analysis::call_graph(module_)) {
    for (const ir::FunctionId id : graph_.callees_first) {
      for_each_call(module_.functions[id],
                    [&](const ir::Statement&, const ir::Call& call) { own_[id].merge(lent_by(call)); });
      all_.insert(own_[id].begin(), own_[id].end());
    }
  }

  void reuse() {
    if (all_.empty()) return;
    const auto is_in_a_recursion = [&](ir::BufferId id) -> bool { return graph_.recursive[module_.buffers[id].owner]; };
    const bool is_over_the_limit = local_bytes() > kMaxLocalBytes;
    if (!is_over_the_limit && std::ranges::none_of(all_, is_in_a_recursion)) return;
    find_reach();
    for (const ir::FunctionId id : graph_.callees_first) find_clashes(id);
    for (const ir::BufferId id : all_) {
      if (is_in_a_recursion(id) && !clashes_[id].contains(id)) module_.buffers[id].owner = 0;
    }
    std::erase_if(all_, is_in_a_recursion);  // These are refused later.
    if (is_over_the_limit) merge();
  }

 private:
  /// Without those that the caller has borrowed itself.
  BufferSet lent_by(const ir::Call& call) const {
    BufferSet lent;
    const size_t hidden = 2 * program_.specialization(call.callee).local_arrays.borrowed.size();
    for (size_t k = call.arguments.size() - hidden; k < call.arguments.size(); ++k) {
      if (call.arguments[k]->op == ir::Op::Buffer) lent.insert(call.arguments[k]->id);
    }
    return lent;
  }

  int64_t local_bytes() const {
    BufferSet seen;
    int64_t total = 0;
    for (const ir::FunctionId id : graph_.callees_first) {
      ir::for_each_node(module_.functions[id].body, [&](const ir::Expr& node) {
        if (node->op == ir::Op::Buffer && module_.buffers[node->id].space == Space::Local &&
            seen.insert(node->id).second)
          total += module_.buffers[node->id].bytes;
      });
    }
    return total;
  }

  void find_reach() {
    reach_ = own_;
    for (bool grew = true; std::exchange(grew, false);) {
      for (const ir::FunctionId id : graph_.callees_first) {
        for_each_call(module_.functions[id], [&](const ir::Statement&, const ir::Call& call) {
          for (const ir::BufferId buffer : reach_[call.callee]) grew |= reach_[id].insert(buffer).second;
        });
      }
    }
  }

  void clash(ir::BufferId a, ir::BufferId b) {
    clashes_[a].insert(b);
    clashes_[b].insert(a);
  }

  /// A call may overwrite what it lends and what its callees lend. Those clash with what is in use at the call.
  void find_clashes(ir::FunctionId id) {
    if (own_[id].empty()) return;
    const ir::Function& function = module_.functions[id];
    const analysis::Liveness liveness(function);
    Origins origins(program_, function);
    std::map<ir::BufferId, std::vector<ir::VariableId>> holders;
    for (const ir::BufferId buffer : own_[id]) {
      const ir::Expr named = ir::buffer(buffer);
      if (origins.may_return(named)) clash(buffer, buffer);
      for (ir::VariableId variable = 0; variable < function.variables.size(); ++variable) {
        if (function.variables[variable].type == Scalar::Buffer && origins.may_hold(function.read(variable), named))
          holders[buffer].push_back(variable);
      }
    }
    for_each_call(function, [&](const ir::Statement& statement, const ir::Call& call) {
      const BufferSet lent = lent_by(call);
      const analysis::VariableSet& live = liveness.before(statement);
      for (const ir::BufferId buffer : own_[id]) {
        const bool is_held = std::ranges::any_of(holders[buffer], [&](ir::VariableId v) { return live.contains(v); });
        if (!is_held && !lent.contains(buffer)) continue;
        for (const ir::BufferId other : reach_[call.callee]) clash(buffer, other);
        for (const ir::BufferId other : lent) {
          if (is_held || other != buffer) clash(buffer, other);
        }
      }
    });
  }

  /// Each buffer joins the first of its kind with which it does not clash.
  void merge() {
    std::vector<ir::BufferId> kept;
    std::map<ir::BufferId, ir::BufferId> replacement;
    for (const ir::BufferId id : all_) {
      const ir::Buffer& buffer = module_.buffers[id];
      const auto host = std::ranges::find_if(kept, [&](ir::BufferId other) {
        const ir::Buffer& room = module_.buffers[other];
        return room.element == buffer.element && room.bytes == buffer.bytes && room.alignment == buffer.alignment &&
               !clashes_[other].contains(id);
      });
      if (host == kept.end()) {
        kept.push_back(id);
        continue;
      }
      replacement[id] = *host;
      clashes_[*host].merge(clashes_[id]);
      if (module_.buffers[*host].owner != buffer.owner) module_.buffers[*host].owner = 0;
    }
    for (const ir::FunctionId id : graph_.callees_first) {
      ir::rewrite_nodes(module_.functions[id].body, [&](const ir::Expr& node) {
        return node->op == ir::Op::Buffer && replacement.contains(node->id) ? ir::buffer(replacement[node->id]) : node;
      });
    }
  }

  const Program& program_;
  ir::Module& module_;
  analysis::CallGraph graph_;
  BufferSet all_;
  std::map<ir::FunctionId, BufferSet> own_, reach_;  ///< What a function lends: alone, and with its callees.
  std::map<ir::BufferId, BufferSet> clashes_;
};

}  // namespace

void reuse_lent_arrays(Program& program) { Loans(program).reuse(); }

}  // namespace lanewise::frontend
