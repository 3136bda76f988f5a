#include "codegen/llvm/counters.h"

#include <algorithm>

#include "codegen/llvm/expressions.h"
#include "ir/blocks.h"

namespace lanewise::cpu {

using analysis::Shape;
using ir::Expr;
using ir::Op;
using ir::Statement;

namespace {

Expr counter_at_test(const ir::For& loop) {
  const ir::Interval stop = loop.stop->range;
  const ir::Interval step = loop.step->range;
  ir::Interval range = loop.start->range;
  if (step.high > 0) range.high = std::max(range.high, stop.high - 1 + step.high);
  if (step.low < 0) range.low = std::min(range.low, stop.low + 1 + step.low);
  return with_range(ir::read(loop.counter, loop.start->type), range);
}

}  // namespace

Expr loop_condition(const Statement& statement) {
  const auto* loop = statement.as<ir::For>();
  if (loop == nullptr) return statement.as<ir::While>()->condition;
  const bool upwards = loop->step->range.low >= 0;
  return make(Op::And, {make(Op::Ne, {loop->step, ir::constant(loop->step->type, 0)}),
                        make(upwards ? Op::Lt : Op::Gt, {counter_at_test(*loop), loop->stop})});
}

void start_counter(Context& context, const Statement& statement, const Mask& active) {
  if (const auto* loop = statement.as<ir::For>()) context.write(loop->counter, evaluate(context, loop->start, active));
}

void advance_counter(Context& context, const Statement& statement, const Mask& active) {
  const auto* loop = statement.as<ir::For>();
  if (loop == nullptr) return;
  const Lanes next = evaluate(context, make(Op::Add, {ir::read(loop->counter, loop->step->type), loop->step}), active);
  // LLVM widens the counter, and turns addresses into pointers that step, only if it knows this.
  if (auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(next.value);
      sum && next.is_uniform() && is_signed(loop->step->type)) {
    sum->setHasNoSignedWrap();
  }
  context.write(loop->counter, next);
}

bool has_monotone_test(Context& context, const Statement& statement) {
  const auto* loop = statement.as<ir::For>();
  if (loop == nullptr) return false;
  const Shape counter = context.divergence.shape(loop->counter);
  return counter.kind == Shape::Kind::Affine && context.divergence.shape(loop->stop).is_uniform() &&
         analysis::whole_gang_range(counter_at_test(*loop)->range, counter.stride, context.builder.width())
             .fits(loop->stop->type) &&
         !ir::any_statement(loop->body,
                            [](const Statement& nested) { return ir::is_jump(nested) || nested.as<ir::Call>(); });
}

}  // namespace lanewise::cpu
