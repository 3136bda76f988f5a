#include "analysis/widening.h"

#include <algorithm>

#include "ir/blocks.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

/// No statement runs more often than this in one thread: that would take days at one run each nanosecond.
constexpr Wide kMostExecutions = Wide{1} << 48;
/// Its square fits in 32 bits.
constexpr Wide kLargestNarrowRoot = 46340;
constexpr int kRoundsWithThresholds = 4;
constexpr int kRoundsBeforeGivingUp = 12;

/// The constant by which `assign` moves its target, if that is all it does.
std::optional<Wide> step_of(const Assign& assign) {
  const Node& value = *assign.value;
  if (value.op != Op::Add && value.op != Op::Sub) return std::nullopt;
  const std::optional<Wide> step = integer_value(value.operands[1]);
  if (!step || value.operands[0]->op != Op::Variable || value.operands[0]->id != assign.target) return std::nullopt;
  return value.op == Op::Add ? *step : -*step;
}

}  // namespace

Widening::Widening(const Function& function, const Statement& loop) : function_(function) {
  add_thresholds(loop);
  for_each_block(loop, [&](const Block& body) { scan(body, false); });
}

void Widening::scan(const Block& block, bool in_inner_loop) {
  for (const Statement& statement : block) {
    add_thresholds(statement);
    for_each_target(statement, [&](VariableId id) {
      guesses[id] = {1, 0};
      const std::optional<Wide> step = statement.as<Assign>() ? step_of(*statement.as<Assign>()) : std::nullopt;
      Steps& steps = steps_[id];
      steps.only_counts &= step.has_value();
      steps.in_inner_loop |= in_inner_loop;
      if (step) (*step < 0 ? steps.down : steps.up) += *step;
    });
    for_each_block(statement, [&](const Block& nested) { scan(nested, in_inner_loop || is_loop(statement)); });
  }
}

void Widening::add_thresholds(const Statement& statement) {
  for_each_operand(statement, [&](const Expr& root) {
    for_each_node(root, [&](const Expr& node) {
      if (!is_comparison(node->op)) return;
      for (const Expr& operand : node->operands) {
        if (const std::optional<Wide> bound = integer_value(operand)) thresholds_.push_back(*bound);
        if (operand->op == Op::Mul && equal(operand->operands[0], operand->operands[1]))
          thresholds_.push_back(kLargestNarrowRoot);
      }
    });
  });
}

Interval Widening::widen(VariableId variable, Interval guess, Interval seen, int round) const {
  Interval wider = Interval::of(function_.variables[variable].type);
  if (round >= kRoundsBeforeGivingUp) return wider;
  const auto stop_at = [&](Wide threshold) {
    if (threshold <= seen.low) wider.low = std::max(wider.low, threshold);
    if (threshold >= seen.high) wider.high = std::min(wider.high, threshold);
  };
  constexpr Interval kInt32 = Interval::of(Scalar::Int32);
  for (const Wide threshold :
       {kInt32.low, Wide{-1}, Wide{0}, kInt32.high / 2 + 1, kInt32.high, Wide{UINT32_MAX}, Wide{1} << 62}) {
    stop_at(threshold);
  }
  if (round < kRoundsWithThresholds) std::for_each(thresholds_.begin(), thresholds_.end(), stop_at);
  return {seen.low < guess.low ? wider.low : guess.low, seen.high > guess.high ? wider.high : guess.high};
}

Interval Widening::limit(VariableId variable, Interval start, Wide iterations) const {
  const Interval whole = Interval::of(function_.variables[variable].type);
  const Steps& steps = steps_.at(variable);
  if (!steps.only_counts) return whole;
  const Wide count = steps.in_inner_loop ? kMostExecutions : std::min(iterations, kMostExecutions);
  const Interval reach = {start.low + steps.down * count, start.high + steps.up * count};
  return reach.within(whole) ? reach : whole;
}

}  // namespace lanewise::analysis
