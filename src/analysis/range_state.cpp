#include "analysis/range_state.h"

#include <algorithm>
#include <cmath>

#include "ir/blocks.h"
#include "ir/ranges.h"

namespace lanewise::analysis {

using namespace ir;

namespace {

constexpr size_t kMostFacts = 24;

}  // namespace

RangeState::RangeState(const Function& function, bool follows_reals)
    : follows_reals_(follows_reals), variables_(function.variables.size()) {
  for (VariableId id = 0; id < function.variables.size(); ++id) {
    const Scalar type = function.variables[id].type;
    if (!is_integer(type) && type != Scalar::Bool) variables_.set(id, Interval::of(type));
  }
}

Interval RangeState::range_of(const Expr& value) const {
  if (value->op == Op::Variable) return value->range.meet(variables_[value->id]);
  Interval range = value->range;
  for (const Fact& fact : facts_) {
    if (equal(fact.value, value)) range = range.meet(fact.range);
  }
  return range;
}

RealRange RangeState::real_range_of(const Expr& value) const {
  if (!follows_reals_ || !is_float(value->type)) return std::nullopt;
  std::vector<RealRange> operands;
  operands.reserve(value->operands.size());
  for (const Expr& operand : value->operands) operands.push_back(real_range_of(operand));
  const RealRange computed = range_from_operands(*value, operands);
  return unpacked(range_of(value).meet(packed(computed, value->type)), value->type);
}

Interval RangeState::assigned_range(const Expr& value) const {
  return is_float(value->type) ? packed(real_range_of(value), value->type) : value->range;
}

void RangeState::assign(VariableId id, Interval range) {
  variables_.set(id, range);
  std::erase_if(facts_, [&](const Fact& fact) {
    return any_node(fact.value, [&](const Expr& node) { return node->op == Op::Variable && node->id == id; });
  });
}

bool RangeState::learn(const Expr& condition, bool outcome) {
  const std::vector<Expr>& operands = condition->operands;
  if (!condition->range.contains(outcome ? 1 : 0)) return false;
  switch (condition->op) {
    case Op::Usually: return learn(operands[0], outcome);
    case Op::Not: return learn(operands[0], !outcome);
    case Op::And:
    case Op::AndThen: return !outcome || (learn(operands[0], true) && learn(operands[1], true));
    case Op::Or:
    case Op::OrElse: return outcome || (learn(operands[0], false) && learn(operands[1], false));
    case Op::Variable: return restrict(condition, outcome ? Interval{1, 1} : Interval{0, 0});
    case Op::Convert:
      return !is_integer(operands[0]->type) ||
             learn_comparison(outcome ? Op::Ne : Op::Eq, operands[0], constant(operands[0]->type, 0));
    default:
      if (!is_comparison(condition->op)) return true;
      if (follows_reals_ && is_float(operands[0]->type)) learn_of_reals(*condition, outcome);
      if (!is_integer(operands[0]->type)) return true;
      return outcome ? learn_comparison(condition->op, operands[0], operands[1])
                     : learn(make(Op::Not, {condition}), true);
  }
}

bool RangeState::learn_comparison(Op op, const Expr& a, const Expr& b) {
  const Interval left = range_of(a);
  const Interval right = range_of(b);
  if (op == Op::Gt || op == Op::Ge) return learn_comparison(op == Op::Gt ? Op::Lt : Op::Le, b, a);
  if (op == Op::Eq) return restrict(a, right)&& restrict(b, left);
  if (op == Op::Ne) {
    if (!right.single()) return !left.single() || learn_comparison(op, b, a);
    return restrict(a, {left.low + (left.low == right.low ? 1 : 0), left.high - (left.high == right.low ? 1 : 0)});
  }
  const Wide gap = op == Op::Lt ? 1 : 0;
  if (!restrict(a, {left.low, right.high - gap}) || !restrict(b, {left.low + gap, right.high})) return false;
  if (left.single() || right.single() || !is_signed(a->type)) return true;
  // For `if t >= offset: s[t - offset]`.
  const Expr difference = make(Op::Sub, {b, a});
  return difference->op != Op::Sub || may_wrap(*difference) || restrict(difference, {gap, difference->range.high});
}

bool RangeState::restrict(const Expr& value, Interval range) {
  const Interval before = range_of(value);
  range = range.meet(before);
  if (range.empty()) return false;
  if (range == before || reads_memory(value)) return true;
  if (value->op == Op::Variable) {
    variables_.set(value->id, range);
    return true;
  }
  const std::vector<Expr>& operands = value->operands;
  if (value->op == Op::Convert && is_integer(operands[0]->type) && !may_wrap(*value))
    return restrict(operands[0], range);
  add_fact(value, range);
  if (value->op == Op::Mul && equal(operands[0], operands[1]) && !may_wrap(*value) && range.high >= 0) {
    const auto root = static_cast<Wide>(std::sqrt(static_cast<double>(range.high))) + 1;
    return restrict(operands[0], {-root, root});
  }
  if (value->op == Op::Mul && !may_wrap(*value) && range.low >= 0) {
    const size_t fixed = operands[0]->op == Op::Constant ? 0 : 1;
    const Wide factor = integer_value(operands[fixed]).value_or(0);
    return factor <= 0 || restrict(operands[1 - fixed], {(range.low + factor - 1) / factor, range.high / factor});
  }
  if ((value->op != Op::Add && value->op != Op::Sub) || may_wrap(*value)) return true;
  const Interval left = operands[0]->range;
  const Interval right = operands[1]->range;
  if (value->op == Op::Sub) return restrict(operands[0], {range.low + right.low, range.high + right.high});
  return restrict(operands[0], {range.low - right.high, range.high - right.low})&& restrict(
      operands[1], {range.low - left.high, range.high - left.low});
}

void RangeState::learn_of_reals(const Node& comparison, bool outcome) {
  if (comparison.op == Op::Eq || comparison.op == Op::Ne) return;
  const bool puts_less_first = (comparison.op == Op::Lt || comparison.op == Op::Le) == outcome;
  const bool is_strict = (comparison.op == Op::Lt || comparison.op == Op::Gt) == outcome;
  const Expr &less = comparison.operands[puts_less_first ? 0 : 1], &more = comparison.operands[puts_less_first ? 1 : 0];
  const RealRange lesser = real_range_of(less), greater = real_range_of(more);
  // A NaN fails every test.
  if (!outcome && !(lesser && greater)) return;
  restrict_real(less, up_to(greater, is_strict, less->type));
  restrict_real(more, from(lesser, is_strict, more->type));
}

void RangeState::restrict_real(const Expr& value, Reals range) {
  if (value->op == Op::Constant || reads_memory(value)) return;
  const std::vector<Expr>& operands = value->operands;
  if (value->op == Op::Convert && operands[0]->type == Scalar::Float32 && value->type == Scalar::Float64)
    return restrict_real(operands[0], range);
  if (value->op == Op::Abs) restrict_real(operands[0], {-range.high, range.high});
  const Interval bits = range_of(value).meet(packed(range, value->type));
  if (bits.empty()) return;
  value->op == Op::Variable ? variables_.set(value->id, bits) : add_fact(value, bits);
}

void RangeState::add_fact(const Expr& value, Interval range) {
  if (facts_.size() == kMostFacts) facts_.erase(facts_.begin());
  facts_.push_back({value, range});
}

void RangeState::join(const RangeState& other) {
  variables_.for_each_difference(
      other.variables_, [&](size_t id, Interval ours, Interval theirs) { variables_.set(id, ours.join(theirs)); });
  std::erase_if(facts_, [&](const Fact& fact) {
    return std::none_of(other.facts_.begin(), other.facts_.end(), [&](const Fact& theirs) {
      return theirs.range.within(fact.range) && equal(theirs.value, fact.value);
    });
  });
}

Flow given(Flow flow, const Expr& condition, bool outcome) {
  if (flow && !flow->learn(condition, outcome)) flow.reset();
  return flow;
}

void join(Flow& into, const Flow& other) {
  if (into && other) {
    into->join(*other);
  } else if (other) {
    into = other;
  }
}

}  // namespace lanewise::analysis
