#include "frontend/python/cleanup.h"

#include <algorithm>
#include <limits>

#include "ir/walk.h"

namespace lanewise::frontend {
namespace {

constexpr uint32_t kUnused = std::numeric_limits<uint32_t>::max();

/// Whether `copy` only moves a temporary that `producer` makes. If so, `producer` now assigns the copy's target.
bool absorb(ir::Statement& producer, const ir::Statement& copy, const ir::Function& function,
            const std::vector<int>& reads) {
  const auto* assign = copy.as<ir::Assign>();
  if (!assign || assign->value->op != ir::Op::Variable || producer.as<ir::For>()) return false;
  const ir::VariableId temporary = assign->value->id;
  if (!function.variables[temporary].name.empty() || reads[temporary] != 1) return false;
  ir::VariableId* slot = nullptr;
  bool clashes = false;
  ir::for_each_target(producer, [&](ir::VariableId& target) {
    if (target == temporary) slot = &target;
    clashes |= target == assign->target;
  });
  if (!slot || clashes) return false;
  *slot = assign->target;
  return true;
}

void tidy(ir::Block& block, const ir::Function& function, const std::vector<int>& reads) {
  ir::Block kept;
  for (ir::Statement& statement : block) {
    ir::for_each_block(statement, [&](ir::Block& nested) { tidy(nested, function, reads); });
    if (auto* perform = statement.as<ir::Perform>(); perform && perform->result && reads[*perform->result] == 0) {
      perform->result.reset();
    }
    if (kept.empty() || !absorb(kept.back(), statement, function, reads)) kept.push_back(std::move(statement));
  }
  block = std::move(kept);
}

/// Keeps the items whose number is not `kUnused`, in their order, and sets `numbers` to where they went.
template <class Item>
void compact(std::vector<Item>& items, std::vector<uint32_t>& numbers) {
  std::vector<Item> kept;
  for (size_t k = 0; k < items.size(); ++k) {
    if (numbers[k] == kUnused) continue;
    numbers[k] = static_cast<uint32_t>(kept.size());
    kept.push_back(std::move(items[k]));
  }
  items = std::move(kept);
}

void mark_called(const ir::Module& module, ir::FunctionId id, std::vector<uint32_t>& numbers) {
  if (numbers[id] != kUnused) return;
  numbers[id] = 0;
  ir::for_each_statement(module.functions[id].body, [&](const ir::Statement& statement) {
    if (const auto* call = statement.as<ir::Call>()) mark_called(module, call->callee, numbers);
  });
}

void rewrite_buffers(ir::Function& function, const auto& number_of) {
  const auto rewrite = [&](const ir::Expr& node) {
    if (node->op != ir::Op::Buffer) return node;
    const ir::BufferId id = number_of(node->id);
    return id == node->id ? node : ir::buffer(id);
  };
  ir::rewrite_nodes(function.body, rewrite);
  for (ir::Local& local : function.locals) {
    for (ir::Expr& part : local.parts) part = rewrite(part);
  }
}

}  // namespace

void remove_needless_temporaries(ir::Function& function) {
  std::vector<int> reads(function.variables.size());
  ir::for_each_node(function.body, [&](const ir::Expr& node) {
    if (node->op == ir::Op::Variable) ++reads[node->id];
  });
  tidy(function.body, function, reads);
}

void remove_unused(ir::Module& module) {
  std::vector<uint32_t> functions(module.functions.size(), kUnused);
  mark_called(module, 0, functions);
  compact(module.functions, functions);

  std::vector<uint32_t> buffers(module.buffers.size(), kUnused);
  for (const ir::Input& input : module.inputs) {
    if (input.type == Scalar::Buffer) buffers[input.id] = 0;
  }
  for (ir::Function& function : module.functions)
    rewrite_buffers(function, [&](ir::BufferId id) { return buffers[id] = id; });
  compact(module.buffers, buffers);

  for (ir::Input& input : module.inputs) {
    if (input.type == Scalar::Buffer) input.id = buffers[input.id];
  }
  for (ir::Buffer& buffer : module.buffers)
    buffer.owner = functions[buffer.owner] == kUnused ? 0 : functions[buffer.owner];
  for (ir::Function& function : module.functions) {
    rewrite_buffers(function, [&](ir::BufferId id) { return buffers[id]; });
    ir::for_each_statement(function.body, [&](ir::Statement& statement) {
      if (auto* call = statement.as<ir::Call>()) call->callee = functions[call->callee];
    });
  }
}

}  // namespace lanewise::frontend
