// Which variables of a module may depend on some source of values.
#pragma once

#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "ir/module.h"

namespace lanewise::instrument {

/// Follows values through assignments, operations and calls, but not through memory. It ignores the order of
/// statements, so it may find too many.
class Dependents {
 public:
  struct Sources {
    std::function<bool(const ir::Node&)> node = [](const ir::Node&) { return false; };
    std::function<bool(const ir::Perform&)> result = [](const ir::Perform&) { return false; };
    std::vector<std::pair<ir::FunctionId, ir::VariableId>> variables = {};
    /// Whether what is assigned in a branch or a loop also depends on its condition.
    bool follows_control = false;
  };
  Dependents(const ir::Module& module, Sources sources);

  bool has(ir::FunctionId function, ir::VariableId variable) const { return variables_[function].contains(variable); }
  bool has(ir::FunctionId function, const ir::Expr& value) const;
  bool has_results(ir::FunctionId function) const { return results_.contains(function); }
  /// Whether the sources decide which arm of a branch runs, or how much of a loop. Needs `follows_control`.
  bool decides(const ir::Statement& statement) const { return decided_.contains(&statement); }

 private:
  /// Says whether the sources decide if a `break` or `continue` leaves `block`.
  bool walk(ir::FunctionId function, const ir::Block& block, bool is_controlled);
  void add(auto& set, auto item) { has_grown_ |= set.insert(item).second; }

  const ir::Module& module_;
  Sources sources_;
  std::vector<std::set<ir::VariableId>> variables_;
  std::set<ir::FunctionId> results_, branching_;
  std::set<const ir::Statement*> decided_;
  bool has_grown_ = true;
};

}  // namespace lanewise::instrument
