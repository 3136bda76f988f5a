#include "analysis/block_uniformity.h"

#include <algorithm>

#include "analysis/call_graph.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

BlockUniformity::BlockUniformity(const Module& module)
    : module_(module),
      usage_(usage_of(module)),
      points_to_(module),
      is_uniform_(module.kernel().variables.size(), true),
      is_pure_(module.functions.size()) {
  for (const FunctionId id : call_graph(module).callees_first) {
    const Block& body = module.functions[id].body;
    bool is_pure = !any_statement(body, [&](const Statement& statement) {
      return statement.as<Perform>() || (statement.as<Call>() && !is_pure_[statement.as<Call>()->callee]);
    });
    for_each_node(body, [&](const Expr& node) { is_pure &= effect_of(node->op) == Effect::None; });
    is_pure_[id] = is_pure;
  }
}

// A warp may branch on memory that other warps are writing, as a block with a barrier ahead may not.
bool BlockUniformity::holds_uniform_data(const Expr& pointer) const {
  const std::vector<BufferId> buffers = points_to_.of(0, pointer);
  return std::none_of(buffers.begin(), buffers.end(), [&](BufferId id) {
    return module_.buffers[id].space == Space::Local || (usage_.warp && usage_.buffers[id].written);
  });
}

bool BlockUniformity::is_uniform(const Expr& value, Presence presence) const {
  return !any_node(value, [&](const Expr& node) {
    if (node->op == Op::Variable) return !is_uniform(node->id);
    if (node->op == Op::Load) return presence != Presence::All || !holds_uniform_data(node->operands[0]);
    if (node->op == Op::Quotient || node->op == Op::Remainder) return presence != Presence::All;
    return effect_of(node->op) == Effect::Thread;
  });
}

bool BlockUniformity::is_uniform(const Statement& statement, Presence presence) const {
  if (presence == Presence::Some) return false;
  if (statement.as<Perform>()) return performs(statement, Effect::Block);
  if (const auto* call = statement.as<Call>(); call && (presence != Presence::All || !is_pure_[call->callee]))
    return false;
  bool common = true;
  for_each_operand(statement, [&](const Expr& operand) { common &= is_uniform(operand, presence); });
  return common;
}

bool BlockUniformity::learn(const Statement& statement, Presence presence) {
  bool is_news = false;
  if (is_uniform(statement, presence)) return false;
  for_each_target(statement, [&](VariableId target) { is_news |= mark_varying(target); });
  return is_news;
}

bool BlockUniformity::mark_varying(VariableId variable) {
  if (!is_uniform(variable)) return false;
  is_uniform_[variable] = false;
  return true;
}

}  // namespace lanewise::analysis
