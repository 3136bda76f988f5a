#include "passes/memory/merge_stores.h"

#include <utility>

#include "analysis/fixed_bounds.h"
#include "analysis/twin_stores.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// The store that stands in `arm` before its last `taken` statements, if it can be made after the branch as well. An
/// offset that the arm computes would no longer be regular.
std::optional<Perform> final_store(const Block& arm, size_t taken) {
  if (arm.size() <= taken || (taken > 0 && reads_memory(arm[arm.size() - taken].as<Assign>()->value)))
    return std::nullopt;
  std::optional<Perform> store = as_one_store(arm[arm.size() - 1 - taken]);
  const auto is_computed = [&](const Expr& node) { return node->op == Op::Variable && assigns(arm, node->id); };
  return store && store->operands[0]->operands.empty() && !any_node(store->operands[1], is_computed) ? store
                                                                                                     : std::nullopt;
}

/// Leaves an assignment in the place of `store`, and returns that as it would store the variable at `merged`'s place.
Block take_store(Statement& store, const Expr& value, const Perform& merged) {
  Block taken = {store};
  store.node = Assign{merged.operands[2]->id, value};
  for_each_statement(taken, [&](Statement& part) {
    if (auto* leaf = part.as<Perform>()) leaf->operands = merged.operands;
  });
  return taken;
}

void merge_in(Function& function, auto&& may_be_reported) {
  rewrite_statements(function.body, [&](Statement statement, Block& out) {
    auto* branch = statement.as<If>();
    const Span span = statement.span;
    Block after;
    bool has_choice = false;
    while (branch != nullptr) {
      const size_t taken = after.size();
      const std::optional<Perform> second = final_store(branch->else_body, taken);
      const std::optional<Perform> first = second ? final_store(branch->then_body, taken) : std::nullopt;
      std::optional<Perform> merged = first ? at_common_place(*first, *second) : std::nullopt;
      if (!merged) break;
      merged->operands[2] = function.read(function.add_variable({"", merged->operands[2]->type}));
      If twins = {nullptr, take_store(branch->then_body.rbegin()[taken], first->operands[2], *merged),
                  take_store(branch->else_body.rbegin()[taken], second->operands[2], *merged)};
      if (!may_be_reported(*first) && !may_be_reported(*second)) {
        after.insert(after.begin(), {std::move(*merged), span});
        continue;
      }
      if (!std::exchange(has_choice, true)) {
        const Expr choice = function.read(function.add_variable({"", Scalar::Bool}));
        out.push_back({Assign{choice->id, std::exchange(branch->condition, choice)}, span});
      }
      twins.condition = branch->condition;
      after.insert(after.begin(), {std::move(twins), span});
    }
    out.push_back(std::move(statement));
    append(out, std::move(after));
  });
}

}  // namespace

void merge_stores(Module& module, const Assumptions& assumptions) {
  const FixedBounds bounds(module, assumptions);
  for (Function& function : module.functions)
    merge_in(function, [&](const Perform& store) { return !bounds.contain(Access(store)); });
}

void merge_unguarded_stores(Module& module) {
  for (Function& function : module.functions) merge_in(function, [](const Perform&) { return false; });
}

}  // namespace lanewise::passes
