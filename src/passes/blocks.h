#pragma once

#include <iterator>
#include <span>
#include <utility>

#include "ir/walk.h"

namespace lanewise::passes {

inline void append(ir::Block& block, ir::Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// Rebuilds `block` from the inside out: `rewrite(statement, out)` appends to `out` what takes the statement's place.
template <class Rewrite>
void rewrite_statements(ir::Block& block, Rewrite&& rewrite) {
  ir::Block out;
  out.reserve(block.size());
  for (ir::Statement& statement : block) {
    ir::for_each_block(statement, [&](ir::Block& nested) { rewrite_statements(nested, rewrite); });
    rewrite(std::move(statement), out);
  }
  block = std::move(out);
}

/// Whether `test(statement)` holds anywhere in `block`.
bool any_statement(std::span<const ir::Statement> block, auto&& test) {
  bool found = false;
  ir::for_each_statement(block, [&](const ir::Statement& statement) { found = found || test(statement); });
  return found;
}

inline bool assigns(std::span<const ir::Statement> statements, ir::VariableId variable) {
  return any_statement(statements, [&](const ir::Statement& statement) {
    bool found = false;
    ir::for_each_target(statement, [&](ir::VariableId id) { found |= id == variable; });
    return found;
  });
}

/// Whether `test(node)` holds anywhere in `value`.
bool any_node(const ir::Expr& value, auto&& test) {
  bool found = false;
  ir::for_each_node(value, [&](const ir::Expr& node) { found = found || test(node); });
  return found;
}

inline bool is_loop(const ir::Statement& statement) { return statement.as<ir::While>() || statement.as<ir::For>(); }

inline bool performs(const ir::Statement& statement, ir::Effect effect) {
  return statement.as<ir::Perform>() && effect_of(statement.as<ir::Perform>()->op) == effect;
}

inline bool performs(const ir::Statement& statement, ir::Op op) {
  return statement.as<ir::Perform>() && statement.as<ir::Perform>()->op == op;
}

/// Whether it is a warp operation at which a lane waits for those of its mask.
inline bool is_meeting(const ir::Statement& statement) {
  return performs(statement, ir::Effect::Warp) && !performs(statement, ir::Op::ActiveMask);
}

inline bool is_barrier(const ir::Statement& statement) {
  return performs(statement, ir::Effect::Block) || performs(statement, ir::Effect::Grid);
}

/// Whether a thread never goes on to the statement after this one.
inline bool is_jump(const ir::Statement& statement) {
  return statement.as<ir::Break>() || statement.as<ir::Continue>() || statement.as<ir::Return>() ||
         (statement.as<ir::Perform>() && statement.as<ir::Perform>()->op == ir::Op::Raise);
}

/// Changes each variable that `block` reads or assigns to `renamed(id)`, which has the same type.
void rename_variables(ir::Block& block, auto&& renamed) {
  ir::for_each_statement(block, [&](ir::Statement& statement) {
    ir::for_each_target(statement, [&](ir::VariableId& id) { id = renamed(id); });
  });
  ir::rewrite_nodes(block, [&](const ir::Expr& node) {
    return node->op == ir::Op::Variable ? with_range(ir::read(renamed(node->id), node->type), node->range) : node;
  });
}

}  // namespace lanewise::passes
