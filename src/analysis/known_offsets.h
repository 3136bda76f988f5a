#pragma once

#include <map>
#include <span>

#include "ir/blocks.h"

namespace lanewise::analysis {

/// What the variables of one block hold, while that is plain arithmetic: `i = 3 * j; p[i + 1]` loads `p[3 * j + 1]`.
class KnownOffsets {
 public:
  enum class Arithmetic : uint8_t { Linear, WithDivisions };
  explicit KnownOffsets(Arithmetic arithmetic = Arithmetic::Linear) : arithmetic_(arithmetic) {}

  ir::Expr resolved(const ir::Expr& value) const {
    return rewrite_nodes(value, [&](const ir::Expr& node) {
      const auto found = node->op == ir::Op::Variable ? formulas_.find(node->id) : formulas_.end();
      return found != formulas_.end() ? found->second : node;
    });
  }

  void go_past(const ir::Statement& statement) {
    const auto* assign = statement.as<ir::Assign>();
    const ir::Expr value = assign != nullptr ? resolved(assign->value) : nullptr;
    if (formulas_.size() >= kMostFormulas) formulas_.erase(formulas_.begin());
    const std::span<const ir::Statement> statements(&statement, 1);
    for_each_statement(statements, [&](const ir::Statement& nested) {
      for_each_target(nested, [&](ir::VariableId id) {
        std::erase_if(formulas_, [&](const auto& known) { return known.first == id || reads(known.second, id); });
      });
    });
    if (value && is_sum(value) && !reads(value, assign->target)) formulas_[assign->target] = value;
  }

  static bool reads(const ir::Expr& value, ir::VariableId id) {
    return any_node(value, [&](const ir::Expr& node) { return node->op == ir::Op::Variable && node->id == id; });
  }

 private:
  static constexpr size_t kMostFormulas = 32;
  static constexpr int kMostNodes = 16;

  bool is_sum(const ir::Expr& value) const {
    int nodes = 0;
    return !any_node(value, [&](const ir::Expr& node) {
      const bool is_linear =
          node->op == ir::Op::Add || node->op == ir::Op::Sub || node->op == ir::Op::Mul || node->op == ir::Op::Convert;
      const bool divides =
          arithmetic_ == Arithmetic::WithDivisions && (node->op == ir::Op::Quotient || node->op == ir::Op::Remainder ||
                                                       node->op == ir::Op::Shr || node->op == ir::Op::And);
      return ++nodes > kMostNodes || !is_integer(node->type) || !(is_linear || divides || node->operands.empty());
    });
  }

  Arithmetic arithmetic_;
  std::map<ir::VariableId, ir::Expr> formulas_;
};

}  // namespace lanewise::analysis
