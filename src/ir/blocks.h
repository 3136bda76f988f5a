#pragma once

#include <iterator>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "ir/walk.h"

namespace lanewise::ir {

inline void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// Rebuilds `block` from the inside out: `rewrite(statement, out)` appends to `out` what takes the statement's place.
template <class Rewrite>
void rewrite_statements(Block& block, Rewrite&& rewrite) {
  Block out;
  out.reserve(block.size());
  for (Statement& statement : block) {
    for_each_block(statement, [&](Block& nested) { rewrite_statements(nested, rewrite); });
    rewrite(std::move(statement), out);
  }
  block = std::move(out);
}

/// A copy of `statement` that has `rebuilt(block)` for each of its blocks. Analyses of the original stay valid.
Statement with_blocks(const Statement& statement, auto&& rebuilt) {
  if (const auto* branch = statement.as<If>())
    return {If{branch->condition, rebuilt(branch->then_body), rebuilt(branch->else_body)}, statement.span};
  if (const auto* loop = statement.as<While>()) return {While{loop->condition, rebuilt(loop->body)}, statement.span};
  if (const auto* loop = statement.as<For>())
    return {For{loop->counter, loop->start, loop->stop, loop->step, rebuilt(loop->body)}, statement.span};
  if (const auto* scope = statement.as<Scope>()) return {Scope{scope->function, rebuilt(scope->body)}, statement.span};
  return statement;
}

/// Whether `test(statement)` holds anywhere in `block`.
bool any_statement(std::span<const Statement> block, auto&& test) {
  bool found = false;
  for_each_statement(block, [&](const Statement& statement) { found = found || test(statement); });
  return found;
}

inline bool assigns(std::span<const Statement> statements, VariableId variable) {
  return any_statement(statements, [&](const Statement& statement) {
    bool found = false;
    for_each_target(statement, [&](VariableId id) { found |= id == variable; });
    return found;
  });
}

/// The constant that `variable` holds after `block`, if one of its last few statements shows that. Else null.
inline Expr value_after(const Block& block, VariableId variable) {
  constexpr int kFarthestStart = 16;
  for (const Statement& statement : block | std::views::reverse | std::views::take(kFarthestStart)) {
    if (!assigns({&statement, 1}, variable)) continue;
    const auto* assign = statement.as<Assign>();
    return assign != nullptr && assign->value->op == Op::Constant ? assign->value : nullptr;
  }
  return nullptr;
}

/// Whether `test(node)` holds anywhere in `value`.
bool any_node(const Expr& value, auto&& test) {
  bool found = false;
  for_each_node(value, [&](const Expr& node) { found = found || test(node); });
  return found;
}

/// Whether `value` reads one of a set of `variables`.
bool reads_any(const Expr& value, const auto& variables) {
  return any_node(value, [&](const Expr& node) { return node->op == Op::Variable && variables.contains(node->id); });
}

inline bool is_loop(const Statement& statement) { return statement.as<While>() || statement.as<For>(); }

inline bool performs(const Statement& statement, Effect effect) {
  return statement.as<Perform>() && effect_of(statement.as<Perform>()->op) == effect;
}

inline bool performs(const Statement& statement, Op op) {
  return statement.as<Perform>() && statement.as<Perform>()->op == op;
}

/// Whether it does more than compute and access memory, so that it may matter which threads run it together.
inline bool may_cooperate(const Statement& statement) {
  return statement.as<Call>() || (statement.as<Perform>() && !accesses_memory(statement.as<Perform>()->op));
}

/// The variables that `statements` assign.
inline std::set<VariableId> targets_of(std::span<const Statement> statements) {
  std::set<VariableId> targets;
  for_each_statement(statements, [&](const Statement& statement) {
    for_each_target(statement, [&](VariableId id) { targets.insert(id); });
  });
  return targets;
}

/// Whether it is the loop in which `cut_gangs` runs one part of a gang after another.
inline bool runs_parts_of_gang(const Statement& statement) {
  const auto* loop = statement.as<While>();
  return loop != nullptr && !loop->body.empty() && performs(loop->body.front(), Op::LaneFromFirst);
}

/// Whether it is the branch between the two versions that `version_interior` makes.
inline bool is_interior_test(const Statement& statement) {
  return statement.as<If>() && statement.as<If>()->condition->op == Op::InWholeGang;
}

/// Whether it is a branch between two versions of the same statements, of which the second is rare.
inline bool is_guess(const Statement& statement) {
  return statement.as<If>() && statement.as<If>()->condition->op == Op::Usually;
}

/// Whether it is a warp operation at which a lane waits for those of its mask.
inline bool is_meeting(const Statement& statement) {
  return performs(statement, Effect::Warp) && !performs(statement, Op::ActiveMask);
}

inline bool is_barrier(const Statement& statement) {
  return performs(statement, Effect::Block) || performs(statement, Effect::Grid);
}

/// Whether a thread never goes on to the statement after this one.
inline bool is_jump(const Statement& statement) {
  return statement.as<Break>() || statement.as<Continue>() || statement.as<Return>() ||
         (statement.as<Perform>() && statement.as<Perform>()->op == Op::Raise);
}

/// Changes each variable that `block` reads or assigns to `renamed(id)`, which has the same type.
void rename_variables(Block& block, auto&& renamed) {
  for_each_statement(
      block, [&](Statement& statement) { for_each_target(statement, [&](VariableId& id) { id = renamed(id); }); });
  rewrite_nodes(block, [&](const Expr& node) {
    return node->op == Op::Variable ? with_range(read(renamed(node->id), node->type), node->range) : node;
  });
}

}  // namespace lanewise::ir
