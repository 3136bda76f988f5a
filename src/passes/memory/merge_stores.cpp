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

/// The store that ends `arm`, if it can be made after the branch as well. An offset that the arm computes would no
/// longer be regular.
std::optional<Perform> final_store(const Block& arm) {
  std::optional<Perform> store = arm.empty() ? std::nullopt : as_one_store(arm.back());
  const auto is_computed = [&](const Expr& node) { return node->op == Op::Variable && assigns(arm, node->id); };
  return store && !any_node(store->operands[1], is_computed) ? store : std::nullopt;
}

}  // namespace

void merge_stores(Module& module, const Assumptions& assumptions) {
  const FixedBounds bounds(module, assumptions);
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [&](Statement statement, Block& out) {
      auto* branch = statement.as<If>();
      const std::optional<Perform> second = branch != nullptr ? final_store(branch->else_body) : std::nullopt;
      const std::optional<Perform> first = second ? final_store(branch->then_body) : std::nullopt;
      std::optional<Perform> merged = first ? at_common_place(*first, *second) : std::nullopt;
      if (!merged) return out.push_back(std::move(statement));
      const VariableId value = function.add_variable({"", merged->operands[2]->type});
      merged->operands[2] = function.read(value);
      const auto take_store = [&](Block& arm, const Perform& store) {
        Block taken = {arm.back()};
        arm.back().node = Assign{value, store.operands[2]};
        for_each_statement(taken, [&](Statement& part) {
          if (auto* leaf = part.as<Perform>()) leaf->operands = merged->operands;
        });
        return taken;
      };
      If twins = {nullptr, take_store(branch->then_body, *first), take_store(branch->else_body, *second)};
      const Span span = statement.span;
      if (bounds.contain(Access(*first)) && bounds.contain(Access(*second))) {
        out.push_back(std::move(statement));
        return out.push_back({std::move(*merged), span});
      }
      const VariableId choice = function.add_variable({"", Scalar::Bool});
      twins.condition = function.read(choice);
      out.push_back({Assign{choice, std::exchange(branch->condition, twins.condition)}, span});
      out.push_back(std::move(statement));
      out.push_back({std::move(twins), span});
    });
  }
}

}  // namespace lanewise::passes
