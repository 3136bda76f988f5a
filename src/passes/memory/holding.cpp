#include "passes/memory/holding.h"

#include <algorithm>

#include "analysis/interleaving.h"
#include "analysis/overlap.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace ir;

bool keeps_to_itself(std::span<const Statement> block, const analysis::CallEffects& calls, uint32_t scopes) {
  return std::ranges::all_of(block, [&](const Statement& statement) {
    if (const auto* exit = statement.as<Return>()) return exit->outward < scopes;
    bool keeps = statement.as<Call>() == nullptr || calls.only_computes(statement);
    for_each_access(statement, [&](const Access& access) { keeps = keeps && access.buffer->op == Op::Buffer; });
    if (const auto* perform = statement.as<Perform>()) return keeps && access_of(statement) && !perform->result;
    for_each_block(statement, [&](const Block& nested) {
      keeps = keeps && keeps_to_itself(nested, calls, scopes + (statement.as<Scope>() ? 1 : 0));
    });
    return keeps;
  });
}

bool loads_place(const Expr& node, const Perform& store) {
  return node->op == Op::Load && Access(*node).has_place_of(Access(store));
}

bool stores_place(const Statement& statement, const Perform& store) {
  return performs(statement, Op::Store) && access_of(statement)->has_place_of(Access(store));
}

bool may_reach(const Module& module, const Assumptions& assumptions, const Statement& statement, const Perform& store,
               OwnPlace own) {
  const Access element(store);
  bool found = false;
  for_each_access(statement, [&](const Access& access) {
    if (access.buffer_id() != element.buffer_id()) {
      found |= analysis::may_overlap(module, assumptions.disjoint, access.buffer_id(), element.buffer_id());
    } else if (own == OwnPlace::Counts || access.kind == Access::Kind::Atomic || !access.has_place_of(element)) {
      found |= analysis::elements_between(element, access).value_or(0) == 0;
    }
  });
  return found;
}

Expr add_holder(const Module& module, Function& function, const Perform& store) {
  const Access place(store);
  return function.read(function.add_variable({module.buffers[place.buffer_id()].name, place.type}));
}

void use_holder(Block& block, const Perform& store, const Expr& held, const Block& fetch) {
  rewrite_nodes(block, [&](const Expr& node) { return loads_place(node, store) ? held : node; });
  rewrite_statements(block, [&](Statement statement, Block& out) {
    if (stores_place(statement, store)) {
      append(out, fetch);
      statement.node = Assign{held->id, Expr(statement.as<Perform>()->operands[2])};
    }
    out.push_back(std::move(statement));
  });
}

}  // namespace lanewise::passes
