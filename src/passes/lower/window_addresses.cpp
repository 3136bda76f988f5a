#include "passes/lower/window_addresses.h"

#include <algorithm>

#include "ir/addresses.h"
#include "ir/blocks.h"
#include "support/sizes.h"

namespace lanewise::passes {

using namespace ir;

std::map<BufferId, int64_t> window_addresses(const Module& module, bool constants) {
  std::map<BufferId, int64_t> addresses;
  for (const Function& function : module.functions) {
    for_each_node(function.body, [&](const Expr& node) {
      if (node->op != Op::Address) return;
      const Space space = module.buffers[node->operands[0]->id].space;
      if (space != Space::Global && (constants || space != Space::Constant))
        addresses.try_emplace(node->operands[0]->id);
    });
  }
  int64_t shared = kSharedWindow, local = kLocalWindow;
  for (const bool is_dynamic : {false, true}) {
    for (auto& [id, address] : addresses) {
      const Buffer& buffer = module.buffers[id];
      if (buffer.is_dynamic != is_dynamic) continue;
      int64_t& next = buffer.space == Space::Shared ? shared : local;
      address = rounded_up(next, std::max(buffer.alignment, 16));
      next = address + buffer.bytes;
    }
  }
  return addresses;
}

void place_in_windows(Module& module) {
  const std::map<BufferId, int64_t> addresses = window_addresses(module, true);
  if (addresses.empty()) return;
  for (Function& function : module.functions) {
    rewrite_nodes(function.body, [&](const Expr& node) {
      const auto found = node->op == Op::Address ? addresses.find(node->operands[0]->id) : addresses.end();
      return found != addresses.end() ? int64(found->second) : node;
    });
  }
}

void hoist_addresses(Module& module) {
  for (Function& function : module.functions) {
    std::map<BufferId, VariableId> variables;
    Block start;
    rewrite_nodes(function.body, [&](const Expr& node) {
      if (node->op != Op::Address) return node;
      const auto [entry, is_new] = variables.try_emplace(node->operands[0]->id);
      if (is_new)
        start.push_back({Assign{entry->second = function.add_variable({"", Scalar::Int64}), node}, function.span});
      return function.read(entry->second);
    });
    function.body.insert(function.body.begin(), start.begin(), start.end());
  }
}

}  // namespace lanewise::passes
