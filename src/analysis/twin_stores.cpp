#include "analysis/twin_stores.h"

#include "analysis/speculation.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::analysis {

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

}  // namespace

std::optional<Perform> at_common_place(const Perform& first, const Perform& second) {
  if (!Access(first).has_place_of(Access(second)) || reads_memory(first.operands[1])) return std::nullopt;
  Perform common = first;
  common.operands[1] = in_either(first.operands[1], second.operands[1]);
  common.in_bounds &= second.in_bounds;
  return common;
}

std::optional<Perform> as_one_store(const Statement& statement) {
  if (performs(statement, Op::Store)) return *statement.as<Perform>();
  const auto* branch = statement.as<If>();
  if (branch == nullptr || branch->condition->op != Op::Variable || branch->then_body.size() != 1 ||
      branch->else_body.size() != 1) {
    return std::nullopt;
  }
  const std::optional<Perform> first = as_one_store(branch->then_body[0]);
  const std::optional<Perform> second = first ? as_one_store(branch->else_body[0]) : std::nullopt;
  if (!second || first->operands[2]->op != Op::Variable || !equal(first->operands[2], second->operands[2]))
    return std::nullopt;
  std::optional<Perform> common = at_common_place(*first, *second);
  if (common) common->operands[2] = in_either(first->operands[2], second->operands[2]);
  return common;
}

std::optional<Perform> as_sure_store(std::span<const Statement> statements, const Module& module,
                                     const FixedBounds& bounds) {
  const auto* loaded = statements.size() > 1 ? statements[0].as<Assign>() : nullptr;
  const auto* branch = loaded != nullptr && loaded->value->op == Op::Load ? statements[1].as<If>() : nullptr;
  if (branch == nullptr || branch->then_body.size() != 1 || !branch->else_body.empty() ||
      !performs(branch->then_body[0], Op::Store)) {
    return std::nullopt;
  }
  const Access place(*loaded->value);
  Perform store = *branch->then_body[0].as<Perform>();
  const auto may_move = [&](const Expr& node) {
    return node->op == Op::Load || (node->op == Op::Variable && node->id == loaded->target);
  };
  if (module.buffers[place.buffer_id()].space != Space::Local || !bounds.contain(place) ||
      !place.has_place_of(Access(store)) || any_node(place.offset, may_move) || !is_cheap(branch->condition) ||
      !is_cheap(store.operands[2])) {
    return std::nullopt;
  }
  store.operands[1] = place.offset;
  store.operands[2] = make(Op::Select, {branch->condition, store.operands[2], read(loaded->target, place.type)});
  return store;
}

}  // namespace lanewise::analysis
