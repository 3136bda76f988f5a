#include "instrument/idioms.h"

#include <algorithm>
#include <set>

#include "instrument/dependents.h"
#include "ir/blocks.h"

namespace lanewise::instrument {

using namespace ir;

namespace {

/// Adds the variables whose bits are moved into `value`, and no more than moved.
void add_sources_of_bits(const Expr& value, std::set<VariableId>& found) {
  const auto is_shift = [](const Expr& each) { return each->op == Op::Shl && each->operands[1]->op == Op::Constant; };
  if (value->op == Op::Variable) {
    found.insert(value->id);
  } else if (value->op == Op::Convert || value->op == Op::Bitcast || is_shift(value)) {
    add_sources_of_bits(value->operands[0], found);
  } else if (value->op == Op::Or && std::ranges::any_of(value->operands, is_shift)) {
    for (const Expr& part : value->operands) add_sources_of_bits(part, found);
  }
}

/// The variables that reach the expected value of a compare-and-swap in a loop, or of a first try before the loop.
std::set<VariableId> expected_values(const Function& function) {
  std::set<VariableId> found;
  const auto add = [&](const Expr& value) { add_sources_of_bits(value, found); };
  for_each_statement(function.body, [&](const Statement& loop) {
    if (!is_loop(loop)) return;
    const std::span whole(&loop, 1);
    for_each_statement(whole, [&](const Statement& statement) {
      if (performs(statement, Op::AtomicCas) && statement.as<Perform>()->result)
        add(statement.as<Perform>()->operands[2]);
    });
  });
  for (size_t known = 0; std::exchange(known, found.size()) != found.size();) {
    for_each_statement(function.body, [&](const Statement& statement) {
      if (const auto* assign = statement.as<Assign>(); assign && found.contains(assign->target)) add(assign->value);
      const auto* swap = performs(statement, Op::AtomicCas) ? statement.as<Perform>() : nullptr;
      if (swap && swap->result && found.contains(*swap->result)) add(swap->operands[2]);
      const auto* call = statement.as<Call>();
      if (call && call->arguments.size() == 1 && call->results.size() == 1 && found.contains(call->results[0]))
        add(call->arguments[0]);
    });
  }
  return found;
}

}  // namespace

void mark_idioms(Instrumented& kernel) {
  const Module& module = kernel.module;
  const Dependents on_data(module, {.node = [](const Node& node) { return node.op == Op::Load; },
                                    .result = [](const Perform& perform) { return reads(perform.op); },
                                    .follows_control = true});
  const Dependents on_bytes(module, {.node = [](const Node& node) { return node.op == Op::DynamicSharedBytes; }});
  for (FunctionId id = 0; id < module.functions.size(); ++id) {
    const std::set<VariableId> expected = expected_values(module.functions[id]);
    Probe* latest = nullptr;  // A load comes straight after its hook.
    for_each_statement(module.functions[id].body, [&](const Statement& statement) {
      if (const auto* assign = statement.as<Assign>(); assign && assign->value->op == Op::Load) {
        if (latest && latest->kind == ProbeKind::Load) latest->is_guess = expected.contains(assign->target);
        latest = nullptr;  // The next may fetch the old value for a store or an atomic.
      }
      if (!performs(statement, Op::Hook)) return;
      const Perform& hook = *statement.as<Perform>();
      latest = &kernel.probes[hook.site];
      if (latest->kind == ProbeKind::Store) latest->is_scattered = on_data.has(id, hook.operands[1]);
      if (latest->kind == ProbeKind::OutOfBounds && latest->axes == 1)
        latest->has_dynamic_extent = on_bytes.has(id, hook.operands[1]);
    });
  }
}

}  // namespace lanewise::instrument
