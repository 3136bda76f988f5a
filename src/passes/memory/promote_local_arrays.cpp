#include "passes/memory/promote_local_arrays.h"

#include <map>

#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// For each buffer, whether it is local and only the kernel touches it, at whole elements that constants name.
std::vector<bool> promotable_buffers(const Module& module) {
  std::vector<bool> promotable;
  promotable.reserve(module.buffers.size());
  for (const Buffer& buffer : module.buffers) promotable.push_back(buffer.space == Space::Local);
  for (const Function& function : module.functions) {
    for_each_access(function.body, [&](const Access& access) {
      const Buffer& buffer = module.buffers[access.buffer_id()];
      const Wide offset = integer_value(access.offset).value_or(-1);
      const bool is_plain =
          access.kind != Access::Kind::Atomic && access.type == buffer.element && access.unit == access.width();
      if (!is_plain || &function != &module.kernel() || offset < 0 || offset * access.unit >= buffer.bytes)
        promotable[access.buffer_id()] = false;
    });
  }
  return promotable;
}

}  // namespace

void promote_local_arrays(Module& module) {
  const std::vector<bool> promotable = promotable_buffers(module);
  Function& kernel = module.kernel();
  std::map<std::pair<BufferId, Wide>, VariableId> elements;
  const auto variable_for = [&](const Access& access) {
    const auto [entry, is_new] = elements.try_emplace({access.buffer_id(), access.offset->range.low});
    const Buffer& buffer = module.buffers[access.buffer_id()];
    if (is_new) entry->second = kernel.add_variable({buffer.name, buffer.element});
    return entry->second;
  };
  rewrite_nodes(kernel.body, [&](const Expr& node) {
    const std::optional<Access> load = access_of(node);
    return load && promotable[load->buffer_id()] ? kernel.read(variable_for(*load)) : node;
  });
  for_each_statement(kernel.body, [&](Statement& statement) {
    const std::optional<Access> store = access_of(statement);
    if (store && promotable[store->buffer_id()])
      statement.node = Assign{variable_for(*store), statement.as<Perform>()->operands.back()};
  });
}

}  // namespace lanewise::passes
