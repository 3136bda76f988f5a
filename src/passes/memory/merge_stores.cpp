#include "passes/memory/merge_stores.h"

#include <utility>

#include "analysis/fixed_bounds.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// An expression that is `equal` to both, with only what is known of it in both places.
Expr in_either(const Expr& a, const Expr& b) {
  Node node = *a;
  node.range = a->range.join(b->range);
  node.exact = a->exact && b->exact;
  for (size_t k = 0; k < node.operands.size(); ++k) node.operands[k] = in_either(a->operands[k], b->operands[k]);
  return std::make_shared<const Node>(std::move(node));
}

/// The store that ends `arm`, if it can be made after the branch as well. A stray store would have to be reported at
/// its own line, and an offset that the arm computes would no longer be regular.
const Perform* final_store(const Block& arm, const FixedBounds& bounds) {
  const auto* store = arm.empty() ? nullptr : arm.back().as<Perform>();
  if (store == nullptr || store->op != Op::Store || !bounds.contain(Access(*store))) return nullptr;
  const bool is_computed = any_node(store->operands[1], [&](const Expr& node) {
    return node->op == Op::Load || (node->op == Op::Variable && assigns(arm, node->id));
  });
  return is_computed ? nullptr : store;
}

}  // namespace

void merge_stores(Module& module, const Assumptions& assumptions) {
  const FixedBounds bounds(module, assumptions);
  for (Function& function : module.functions) {
    rewrite_statements(function.body, [&](Statement statement, Block& out) {
      auto* branch = statement.as<If>();
      const Perform* second = branch != nullptr ? final_store(branch->else_body, bounds) : nullptr;
      const Perform* first = second != nullptr ? final_store(branch->then_body, bounds) : nullptr;
      if (first == nullptr || !Access(*first).has_place_of(Access(*second))) return out.push_back(std::move(statement));
      const VariableId value = function.add_variable({"", first->operands[2]->type});
      Perform merged = *first;
      merged.operands = {first->operands[0], in_either(first->operands[1], second->operands[1]), function.read(value)};
      for_each_block(statement,
                     [&](Block& arm) { arm.back().node = Assign{value, arm.back().as<Perform>()->operands[2]}; });
      const Span span = statement.span;
      out.push_back(std::move(statement));
      out.push_back({std::move(merged), span});
    });
  }
}

}  // namespace lanewise::passes
