// What costs less to compute than to branch around.
#pragma once

#include <algorithm>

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

/// A few blends cost less than the branch around them, which data may make unpredictable.
inline bool is_better_unconditional(const ir::Block& block) {
  constexpr size_t kMostAssignments = 6;
  return block.size() <= kMostAssignments &&
         std::all_of(block.begin(), block.end(), [](const ir::Statement& statement) {
           return statement.as<ir::Assign>() && is_cheap(statement.as<ir::Assign>()->value);
         });
}

}  // namespace lanewise::analysis
