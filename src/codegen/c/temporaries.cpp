#include "codegen/c/temporaries.h"

#include <optional>
#include <vector>

#include "analysis/call_graph.h"
#include "ir/blocks.h"

namespace lanewise::c {
namespace {

using namespace ir;

/// Whether evaluating `value` is sure to read `variable`.
bool always_reads(const Expr& value, VariableId variable) {
  if (value->op == Op::Variable) return value->id == variable;
  for (const Expr& operand : value->operands) {
    if (always_reads(operand, variable)) return true;
    if (is_lazy(value->op)) break;
  }
  return false;
}

class Finder {
 public:
  Finder(const Module& module, const Function& function)
      : function_(function),
        has_effects_(module.functions.size(), true),
        reads_(function.variables.size()),
        writes_(function.variables.size()) {
    for (const FunctionId id : analysis::call_graph(module).callees_first) {
      has_effects_[id] = ir::any_statement(module.functions[id].body,
                                           [&](const Statement& statement) { return has_effect(statement); });
    }
    for_each_node(function.body, [&](const Expr& node) {
      if (node->op == Op::Variable) ++reads_[node->id];
    });
    for_each_statement(function.body, [&](const Statement& statement) {
      for_each_target(statement, [&](VariableId id) { ++writes_[id]; });
    });
  }

  /// Goes backwards, so that `user` is the statement into which all those between have moved.
  void search(const Block& block, std::set<VariableId>& found) const {
    const Statement* user = nullptr;
    bool is_adjacent = true, has_moved_effect = false;
    for (auto statement = block.rbegin(); statement != block.rend(); ++statement) {
      for_each_block(*statement, [&](const Block& nested) { search(nested, found); });
      // Several results stay in their struct.
      if (const auto* call = statement->as<Call>(); call && call->results.size() > 1) {
        for (const VariableId id : call->results) {
          if (function_.variables[id].name.empty() && writes_[id] == 1 && reads_[id] > 0) found.insert(id);
        }
      }
      const std::optional<VariableId> result = sole_result(*statement);
      const bool may_pass = has_effect(*statement) ? is_adjacent : !has_moved_effect;
      if (result && user != nullptr && may_pass && can_take(*user, *result, has_effect(*statement))) {
        found.insert(*result);
        is_adjacent = false;
        has_moved_effect |= has_effect(*statement);
      } else {
        user = &*statement;
        is_adjacent = true;
        has_moved_effect = false;
      }
    }
  }

 private:
  bool has_effect(const Statement& statement) const {
    return statement.as<Perform>() || (statement.as<Call>() && has_effects_[statement.as<Call>()->callee]);
  }

  std::optional<VariableId> sole_result(const Statement& statement) const {
    const auto* call = statement.as<Call>();
    const auto* perform = statement.as<Perform>();
    const std::optional<VariableId> result = perform != nullptr ? perform->result
                                             : call != nullptr && call->results.size() == 1
                                                 ? std::optional(call->results[0])
                                                 : std::nullopt;
    if (!result || reads_[*result] != 1 || writes_[*result] != 1) return std::nullopt;
    // CUDA's votes give an int, which only a variable makes a bool.
    const Variable& variable = function_.variables[*result];
    const bool needs_variable =
        variable.type == Scalar::Buffer || (perform != nullptr && variable.type == Scalar::Bool);
    return variable.name.empty() && !needs_variable ? result : std::nullopt;
  }

  static bool can_take(const Statement& user, VariableId result, bool may_write) {
    if (ir::is_loop(user) || (user.as<Perform>() && user.as<Perform>()->op == Op::Print)) return false;
    bool is_read = false, loads = false;
    for_each_operand(user, [&](const Expr& operand) {
      is_read |= always_reads(operand, result);
      loads |= reads_memory(operand);
    });
    return is_read && !(may_write && loads);
  }

  const Function& function_;
  std::vector<bool> has_effects_;    ///< For each function.
  std::vector<int> reads_, writes_;  ///< For each variable.
};

}  // namespace

std::set<VariableId> needless_temporaries(const Module& module, const Function& function) {
  std::set<VariableId> found;
  Finder(module, function).search(function.body, found);
  return found;
}

}  // namespace lanewise::c
