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
constexpr size_t kMostStarts = 32;
constexpr int kRoundsWithThresholds = 4;
constexpr int kRoundsBeforeGivingUp = 12;

/// How far `assign` moves its target, if it is a sum with that.
std::optional<Interval> step_of(const Assign& assign) {
  const Node& value = *assign.value;
  if (value.op != Op::Add && value.op != Op::Sub) return std::nullopt;
  if (value.operands[0]->op != Op::Variable || value.operands[0]->id != assign.target) return std::nullopt;
  const Interval step = value.operands[1]->range;
  return value.op == Op::Add ? step : Interval{-step.high, -step.low};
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
      const auto* assign = statement.as<Assign>();
      Steps& steps = steps_[id];
      if (const std::optional<Interval> step = assign != nullptr ? step_of(*assign) : std::nullopt) {
        steps.in_inner_loop |= in_inner_loop;
        steps.down += std::min<Wide>(step->low, 0);
        steps.up += std::max<Wide>(step->high, 0);
      } else {
        steps.restarts =
            steps.restarts.join(assign != nullptr ? assign->value->range : Interval::of(function_.variables[id].type));
      }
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

void Widening::note_start(Interval start) {
  for (const Wide end : {start.low, start.high}) {
    if (thresholds_.size() < kMostStarts && std::ranges::count(thresholds_, end) == 0) thresholds_.push_back(end);
  }
}

Interval Widening::widen(VariableId variable, Interval guess, Interval seen, int round) const {
  Interval wider = Interval::of(function_.variables[variable].type);
  if (round >= kRoundsBeforeGivingUp) return wider;
  // One that is not stepped may only take turns between a few values, as `now = 1 - now` does.
  if (const Steps& steps = steps_.at(variable); round == 0 && steps.down == 0 && steps.up == 0) return guess.join(seen);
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
  if (!is_integer(function_.variables[variable].type)) return whole;
  start = start.join(steps.restarts);
  const Wide count = steps.in_inner_loop ? kMostExecutions : std::min(iterations, kMostExecutions);
  const Interval reach = {start.low + steps.down * count, start.high + steps.up * count};
  return reach.within(whole) ? reach : whole;
}

}  // namespace lanewise::analysis
