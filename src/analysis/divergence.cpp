#include "analysis/divergence.h"

#include <algorithm>
#include <array>
#include <bit>

#include "analysis/speculation.h"
#include "ir/blocks.h"
#include "ir/jumps.h"

namespace lanewise::analysis {

using namespace ir;

/// One pass over the function. Shapes and flags only ever rise, so passes are repeated until none does.
///
/// A variable stays uniform or affine under a mask as long as no waiting thread will read it. So the walk carries the
/// variables that are live where threads wait; an assignment to one of those must blend, which makes it varying.
class Divergence::Walker {
 public:
  explicit Walker(Divergence& result) : result_(result) {}

  bool changed = false;

  void walk(const Block& block, const VariableSet& awaited) {
    for (const Statement& statement : block) {
      if (statement.as<If>() || is_loop(statement) || statement.as<Scope>()) {
        open_.push_back({&statement, &result_.paths_[&statement]});
        walk_construct(statement, *open_.back().paths, awaited);
        open_.pop_back();
      } else {
        walk_simple(statement, awaited);
      }
    }
  }

 private:
  struct Open {
    const Statement* statement;
    Paths* paths;
  };

  void raise(bool& flag, bool holds = true) {
    changed |= holds && !flag;
    flag |= holds;
  }

  /// Whether the value differs between threads; one that is not known yet is hoped not to.
  bool differs(const Expr& value) const {
    const Shape shape = result_.shape(value);
    return shape.kind != Shape::Kind::Unknown && !shape.is_uniform();
  }

  void assign(const Statement& statement, VariableId id, Shape shape, const VariableSet& awaited) {
    if (awaited.contains(id)) {
      if (!result_.must_blend(statement, id)) result_.blends_[&statement].push_back(id);
      shape = shape.join(Shape::varying());
    }
    Shape& known = result_.variables_[id];
    if (known.join(shape) == known) return;
    known = known.join(shape);
    changed = true;
  }

  void walk_construct(const Statement& statement, Paths& paths, const VariableSet& awaited) {
    const Liveness& liveness = result_.liveness_;
    VariableSet inside = awaited;
    if (const auto* branch = statement.as<If>()) {
      raise(paths.parts, differs(branch->condition));
      for_each_block(statement, [&](const Block& arm) {
        if (!is_better_unconditional(arm)) return;
        for_each_statement(arm, [&](const Statement& each) {
          for_each_target(each, [&](VariableId id) { raise(paths.changes_awaited, awaited.contains(id)); });
        });
      });
      // The first arm runs while the threads of the second wait to start, and the second while those of the first
      // wait at the end.
      if (paths.parts)
        inside |= branch->else_body.empty() ? liveness.after(statement) : liveness.before(branch->else_body[0]);
      walk(branch->then_body, inside);
      inside = awaited;
      if (paths.parts && (branch->then_body.empty() || !is_jump(branch->then_body.back())))
        inside |= liveness.after(statement);
      walk(branch->else_body, inside);
      return;
    }
    if (const auto* loop = statement.as<While>()) raise(paths.parts, differs(loop->condition));
    if (const auto* loop = statement.as<For>()) {
      const Expr counter = read(loop->counter, loop->start->type);
      assign(statement, loop->counter, result_.shape(loop->start), awaited);
      const std::array<Shape, 2> terms = {result_.shape(loop->counter), result_.shape(loop->step)};
      const Node next = {.op = Op::Add, .type = counter->type, .operands = {counter, loop->step}};
      assign(statement, loop->counter, shape_from_operands(next, terms, 1), awaited);
      raise(paths.parts, differs(counter) || differs(loop->stop) || differs(loop->step));
    }
    if (paths.parts) inside |= liveness.after(statement);
    if (paths.waits_at_latch) inside |= liveness.at_latch(statement);
    for_each_block(statement, [&](const Block& body) { walk(body, inside); });
  }

  void walk_simple(const Statement& statement, const VariableSet& awaited) {
    for_each_target(statement, [&](VariableId id) { assign(statement, id, result_shape(statement), awaited); });
    if (is_barrier(statement)) {
      for (const Open& open : open_) {
        open.paths->has_barrier = true;
        result_.divergent_barrier_ |= open.paths->parts || open.paths->waits_at_latch;
      }
    } else if (is_jump(statement) || statement.as<Call>()) {
      walk_jump(statement);
    }
  }

  Shape result_shape(const Statement& statement) const {
    if (const auto* assign = statement.as<Assign>()) return result_.shape(assign->value);
    if (performs(statement, Effect::Block) || performs(statement, Op::WantsThreads)) return Shape::uniform();
    if (performs(statement, Op::LaneFromFirst) && result_.layout_) return {Shape::Kind::Affine, 1};
    if (performs(statement, Op::LeastInGang) && result_.layout_) return Shape::uniform();
    if (!performs(statement, Effect::Warp) || !result_.layout_) return Shape::varying();
    const Perform& perform = *statement.as<Perform>();
    if (perform.op == Op::ActiveMask) return Shape::uniform();
    const bool is_vote = has(perform.op, Trait::Votes);
    const bool is_shared =
        (is_vote && !differs(perform.operands[0])) || (perform.op == Op::Shuffle && !differs(perform.operands[2]));
    return is_shared ? Shape::uniform() : Shape::varying();
  }

  /// A call counts as a jump too: some of its threads may end inside it.
  void walk_jump(const Statement& jump) {
    const std::optional<size_t> found = target_of(jump, open_);
    const int target = found ? static_cast<int>(*found) : -1;
    bool is_partial = jump.as<Call>() != nullptr;
    for (int index = static_cast<int>(open_.size()) - 1; index > target; --index) {
      Paths& paths = *open_[index].paths;
      is_partial |= paths.parts || paths.waits_at_latch;
      raise(paths.is_left);
      raise(paths.is_left_locally, target >= 0);
      raise(paths.leaks, is_partial);
    }
    if (target < 0) return;
    Paths& paths = *open_[target].paths;
    if (jump.as<Continue>()) {
      raise(paths.waits_at_latch, is_partial);
    } else {
      raise(paths.parts, is_partial || paths.waits_at_latch);
    }
  }

  Divergence& result_;
  std::vector<Open> open_;
};

Divergence::Divergence(const Module& module, FunctionId function_id, std::optional<GangLayout> layout,
                       std::optional<Dim3> block)
    : module_(module), layout_(layout), block_(block), liveness_(module.functions[function_id]) {
  const Function& function = module.functions[function_id];
  variables_.resize(function.variables.size());
  liveness_.at_entry().for_each([&](VariableId id) { variables_[id] = Shape::uniform(); });
  for (const VariableId parameter : function.parameters) variables_[parameter] = Shape::varying();
  if (keeps_every_lane()) variables_.assign(variables_.size(), Shape::varying());
  for (bool changed = true; changed;) {
    expressions_.clear();
    Walker walker(*this);
    walker.walk(function.body, VariableSet(function.variables.size()));
    changed = walker.changed;
    // What is still unknown is only read where no thread arrives.
    for (Shape& shape : variables_) {
      if (walker.changed || shape.kind != Shape::Kind::Unknown) continue;
      shape = Shape::uniform();
      changed = true;
    }
  }
}

Shape Divergence::position_shape(const Node& node) const {
  const int axis = static_cast<int>(node.id);
  if (node.op != Op::LaneId && block_ && (*block_)[axis] == 1 &&
      !(layout_ && layout_->kind == GangLayout::Kind::Fused)) {
    return Shape::uniform();
  }
  if (!layout_) return Shape::varying();
  if (layout_->width == 1 || layout_->refills) return Shape::uniform();
  const auto run = [](unsigned multiple) { return Shape{Shape::Kind::Affine, 1, std::countr_zero(multiple)}; };
  if (node.op == Op::LaneId) {
    const bool in_order =
        layout_->axis == 0 && block_ && (block_->x % layout_->width == 0 || block_->x == block_->count());
    return layout_->kind == GangLayout::Kind::Linear || in_order ? run(layout_->width) : Shape::varying();
  }
  if (layout_->kind == GangLayout::Kind::Linear) return Shape::varying();
  if (axis != layout_->axis) return Shape::uniform();
  return run(layout_->width | (node.op == Op::ThreadIdx ? 0 : block_ ? (*block_)[axis] : 1));
}

Shape Divergence::shape(const Expr& value) const {
  const Node& node = *value;
  if (node.op == Op::Variable) return variables_[node.id];
  if (node.op == Op::Constant) return Shape::uniform(std::countr_zero(static_cast<uint16_t>(node.range.low)));
  if (effect_of(node.op) == Effect::Thread) return position_shape(node);
  if (node.operands.empty() || (node.op == Op::InWholeGang && layout_)) return Shape::uniform();
  if (const auto known = expressions_.find(value); known != expressions_.end()) return known->second;
  std::array<Shape, 3> operands;
  std::transform(node.operands.begin(), node.operands.end(), operands.begin(),
                 [&](const Expr& operand) { return shape(operand); });
  const int width = layout_ ? layout_->width : 1;
  const bool is_private =
      node.op == Op::Load && module_.buffers[node.operands[0]->id].space == Space::Local && (!layout_ || width > 1);
  return expressions_[value] =
             is_private ? Shape::loaded() : shape_from_operands(node, {operands.data(), node.operands.size()}, width);
}

Shape Divergence::shape_unless_wrapped(const Expr& offset) const {
  return shape(rewrite_nodes(offset, [](const Expr& node) {
    if (node->op == Op::Convert && size_of(node->type) == 8 && is_integer(node->type) &&
        is_integer(node->operands[0]->type) && size_of(node->operands[0]->type) == 4) {
      Node widened = *node;
      widened.operands[0] = with_range(node->operands[0], {0, 0});
      return std::make_shared<const Node>(std::move(widened));
    }
    return node->op == Op::Wrap
               ? with_range(node->operands[0], node->operands[0]->range.meet({0, node->operands[0]->range.high}))
               : node;
  }));
}

bool Divergence::must_blend(const Statement& statement, VariableId variable) const {
  if (keeps_every_lane()) return true;
  const auto blends = blends_.find(&statement);
  return blends != blends_.end() && std::count(blends->second.begin(), blends->second.end(), variable) != 0;
}

}  // namespace lanewise::analysis
