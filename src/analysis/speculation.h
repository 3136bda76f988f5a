// What costs less to compute than to branch around.
#pragma once

#include <algorithm>
#include <span>

#include "ir/blocks.h"

namespace lanewise::analysis {

/// Whether `value` is small, and harmless in threads that do not want it.
inline bool is_cheap(const ir::Expr& value) {
  constexpr int kMostNodes = 32;
  int nodes = 0;
  return !any_node(value, [&](const ir::Expr& node) {
    return ++nodes > kMostNodes || node->op == ir::Op::Load || node->op == ir::Op::Ldexp || is_library_call(node->op);
  });
}

/// Whether `value` chooses between two loads, and all else in it is cheap.
inline bool chooses_between_loads(const ir::Node& value) {
  const auto is_plain_load = [](const ir::Expr& arm) { return arm->op == ir::Op::Load && is_cheap(arm->operands[1]); };
  return value.op == ir::Op::Select && is_cheap(value.operands[0]) && is_plain_load(value.operands[1]) &&
         is_plain_load(value.operands[2]);
}

/// A few blends cost less than the branch around them, which data may make unpredictable.
inline bool is_better_unconditional(std::span<const ir::Statement> block) {
  int statements_left = 6;
  const auto fits = [&](auto& self, std::span<const ir::Statement> statements) -> bool {
    return std::ranges::all_of(statements, [&](const ir::Statement& statement) {
      if (--statements_left < 0) return false;
      if (const auto* branch = statement.as<ir::If>())
        return is_cheap(branch->condition) && self(self, branch->then_body) && self(self, branch->else_body);
      return statement.as<ir::Assign>() && is_cheap(statement.as<ir::Assign>()->value);
    });
  };
  return fits(fits, block);
}

}  // namespace lanewise::analysis
