#include "frontend/cuda/large_parameters.h"

#include <algorithm>
#include <set>

#include "frontend/cuda/inlining.h"
#include "ir/blocks.h"
#include "passes/pointers/addressing.h"
#include "passes/pointers/trace_pointers.h"
#include "passes/simplify/remove_dead_code.h"

namespace lanewise::frontend::cuda {

using namespace ir;

namespace {

bool is_address_of(const Expr& node, BufferId id) { return node->op == Op::Address && node->operands[0]->id == id; }

bool is_only_read(const Module& module, Function function, BufferId id) {
  // A test of an address leads to no access.
  rewrite_nodes(function.body, [&](const Expr& node) {
    const bool is_test = node->op == Op::And ? node->operands[1]->range.within({0, 255})
                                             : node->type == Scalar::Bool && !reads_memory(node);
    return is_test ? function.read(function.add_variable({"", node->type})) : node;
  });
  bool may_change = false;
  passes::trace_pointers(module, function, [&](const Access&, const std::set<BufferId>& origins, Block&) {
    may_change |= origins.contains(id);
  });
  passes::remove_dead_code(function);
  for_each_node(function.body, [&](const Expr& node) { may_change |= is_address_of(node, id); });
  return !may_change;
}

void pass_known_parts(const Module& module, Function& function, const LoweredKernel& kernel, size_t whole) {
  const std::vector<Binding>& bindings = kernel.description.bindings;
  std::map<int64_t, size_t> parts;
  for (size_t k = whole + 1; k < bindings.size() && bindings[k].index == bindings[whole].index; ++k)
    parts[bindings[k].offset] = k;
  std::set<size_t> passed;
  rewrite_nodes(function.body, [&](const Expr& node) {
    const auto place = node->op == Op::Load ? passes::fixed_place(node->operands[1]) : std::nullopt;
    const auto part = place && place->buffer == kernel.buffers[whole] ? parts.find(place->offset) : parts.end();
    if (part == parts.end() || (passed.size() == kMostPartsOfParameter && !passed.contains(part->second))) return node;
    Expr value = value_of_binding(kernel, function, part->second);
    if (value->type != node->type) return node;
    passed.insert(part->second);
    return value;
  });
  tidy(module, function);
}

void copy_for_each_thread(Module& module, Function& function, BufferId id, int64_t bytes) {
  const auto own = static_cast<BufferId>(module.buffers.size());
  module.buffers.push_back(Buffer(module.buffers[id]));
  module.buffers[own].space = Space::Local;
  module.buffers[own].bytes = bytes;
  rewrite_nodes(function.body,
                [&](const Expr& node) { return is_address_of(node, id) ? passes::address_of(own) : node; });

  const Scalar word = module.buffers[own].element;
  const Expr index = function.read(function.add_variable({"", Scalar::Int64}));
  const auto at = [&](BufferId start) {
    return make(Op::Add, {passes::address_of(start), make(Op::Mul, {index, int64(size_of(word))})});
  };
  const auto site = static_cast<SiteId>(module.sites.size());
  module.sites.push_back({module.buffers[id].span, module.buffers[id].name});
  const Expr memory = buffer(passes::kMemory);
  const Statement copy = {Perform{Op::Store, {memory, at(own), load(word, memory, at(id), 1, site)}, {}, site, 1},
                          function.span};
  function.body.insert(function.body.begin(),
                       {For{index->id, int64(0), int64(bytes / size_of(word)), int64(1), {copy}}, function.span});
}

}  // namespace

Expr value_of_binding(const LoweredKernel& kernel, const Function& function, size_t index) {
  const Binding& binding = kernel.description.bindings[index];
  Expr given = function.read(function.parameters[index]);
  if (binding.kind == Binding::Kind::Number) return given;
  return make(Op::Add, {passes::address_of(kernel.buffers[index]), make(Op::Mul, {given, int64(binding.unit)})});
}

void settle_large_parameters(Module& module, const LoweredKernel& kernel) {
  Function& function = module.functions[kernel.function];
  for (size_t k = 0; k < kernel.buffers.size(); ++k) {
    const Binding& binding = kernel.description.bindings[k];
    if (binding.kind != Binding::Kind::Copy) continue;
    if (is_only_read(module, function, kernel.buffers[k])) {
      pass_known_parts(module, function, kernel, k);
    } else {
      copy_for_each_thread(module, function, kernel.buffers[k], binding.offset);
    }
  }
}

}  // namespace lanewise::frontend::cuda
