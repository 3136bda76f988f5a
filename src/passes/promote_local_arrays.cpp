#include "passes/promote_local_arrays.h"

#include <map>

#include "passes/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// For each buffer, whether it is local and only the kernel touches it, at whole elements that constants name.
std::vector<bool> promotable_buffers(const Module& module) {
  std::vector<bool> promotable;
  promotable.reserve(module.buffers.size());
  for (const Buffer& buffer : module.buffers) promotable.push_back(buffer.space == Space::Local);
  for (const Function& function : module.functions) {
    const auto note = [&](Op op, const std::vector<Expr>& operands, Scalar type, int unit) {
      const Buffer& buffer = module.buffers[operands[0]->id];
      const Wide offset = integer_value(operands[1]).value_or(-1);
      const bool is_plain = effect_of(op) != Effect::Atomic && type == buffer.element && unit == size_of(type);
      if (!is_plain || &function != &module.kernel() || offset < 0 || offset * unit >= buffer.bytes) {
        promotable[operands[0]->id] = false;
      }
    };
    for_each_node(function.body, [&](const Expr& node) {
      if (node->op == Op::Load) note(node->op, node->operands, node->type, node->unit);
    });
    for_each_statement(function.body, [&](const Statement& statement) {
      const auto* perform = statement.as<Perform>();
      if (perform && accesses_memory(perform->op))
        note(perform->op, perform->operands, perform->operands[2]->type, perform->unit);
    });
  }
  return promotable;
}

}  // namespace

void promote_local_arrays(Module& module) {
  const std::vector<bool> promotable = promotable_buffers(module);
  Function& kernel = module.kernel();
  std::map<std::pair<BufferId, Wide>, VariableId> elements;
  const auto variable_for = [&](const std::vector<Expr>& operands) {
    const auto [entry, is_new] = elements.try_emplace({operands[0]->id, operands[1]->range.low});
    const Buffer& buffer = module.buffers[operands[0]->id];
    if (is_new) entry->second = kernel.add_variable({buffer.name, buffer.element});
    return entry->second;
  };
  rewrite_nodes(kernel.body, [&](const Expr& node) {
    return node->op == Op::Load && promotable[node->operands[0]->id] ? kernel.read(variable_for(node->operands)) : node;
  });
  for_each_statement(kernel.body, [&](Statement& statement) {
    if (!performs(statement, Effect::Write)) return;
    const std::vector<Expr> operands = statement.as<Perform>()->operands;
    if (promotable[operands[0]->id]) statement.node = Assign{variable_for(operands), operands[2]};
  });
}

}  // namespace lanewise::passes
