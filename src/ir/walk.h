// Traversal of statements. Each function takes a const or a mutable tree.
#pragma once

#include <type_traits>

#include "ir/module.h"

namespace lanewise::ir {

/// Calls `visit(block)` on the blocks directly under `statement`.
void for_each_block(auto& statement, auto&& visit) {
  if (auto* branch = statement.template as<If>()) {
    visit(branch->then_body);
    visit(branch->else_body);
  } else if (auto* loop = statement.template as<While>()) {
    visit(loop->body);
  } else if (auto* counted = statement.template as<For>()) {
    visit(counted->body);
  } else if (auto* scope = statement.template as<Scope>()) {
    visit(scope->body);
  }
}

/// Calls `visit(expr)` on the roots of the expressions that `statement` itself evaluates.
void for_each_operand(auto& statement, auto&& visit) {
  if (auto* assign = statement.template as<Assign>()) {
    visit(assign->value);
  } else if (auto* perform = statement.template as<Perform>()) {
    for (auto& operand : perform->operands) visit(operand);
  } else if (auto* call = statement.template as<Call>()) {
    for (auto& argument : call->arguments) visit(argument);
  } else if (auto* branch = statement.template as<If>()) {
    visit(branch->condition);
  } else if (auto* loop = statement.template as<While>()) {
    visit(loop->condition);
  } else if (auto* counted = statement.template as<For>()) {
    visit(counted->start);
    visit(counted->stop);
    visit(counted->step);
  } else if (auto* exit = statement.template as<Return>()) {
    for (auto& value : exit->values) visit(value);
  }
}

/// Calls `visit(variable)` on the variables that `statement` itself assigns.
void for_each_target(auto& statement, auto&& visit) {
  if (auto* assign = statement.template as<Assign>()) {
    visit(assign->target);
  } else if (auto* perform = statement.template as<Perform>()) {
    if (perform->result) visit(*perform->result);
  } else if (auto* call = statement.template as<Call>()) {
    for (auto& result : call->results) visit(result);
  } else if (auto* counted = statement.template as<For>()) {
    visit(counted->counter);
  }
}

/// Calls `visit(statement)` on every statement in `block`, each before those nested in it.
template <class BlockType, class Visit>
void for_each_statement(BlockType&& block, Visit&& visit) {
  for (auto& statement : block) {
    visit(statement);
    for_each_block(statement, [&](auto& nested) { for_each_statement(nested, visit); });
  }
}

/// Calls `visit(expr)` on every node of every expression in `block`.
void for_each_node(const Block& block, auto&& visit) {
  for_each_statement(block, [&](const Statement& statement) {
    for_each_operand(statement, [&](const Expr& root) { for_each_node(root, visit); });
  });
}

/// Replaces every node of every expression in `block` with `rewrite(node)`, from the leaves up.
void rewrite_nodes(Block& block, auto&& rewrite) {
  for_each_statement(block, [&](Statement& statement) {
    for_each_operand(statement, [&](Expr& root) { root = rewrite_nodes(root, rewrite); });
  });
}

}  // namespace lanewise::ir
