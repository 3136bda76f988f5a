#include "passes/schedule/cut_gangs.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "analysis/cost.h"
#include "analysis/divergence.h"
#include "analysis/speculation.h"
#include "ir/access.h"
#include "ir/blocks.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

constexpr double kMostCutCode = 3000;
constexpr size_t kMostDivisions = 8;
/// In lanes, for a divisor that is not known.
constexpr double kUsualRun = 200;

bool gives_remainder(Op op) { return op == Op::Mod || op == Op::Remainder || op == Op::And; }

Expr within(const Expr& value, Interval range) {
  range = range.meet(value->range);
  return range.empty() ? value : with_range(value, range);
}

/// What `node` divides by, which for a shift or a mask is a power of two. Else null.
Expr divisor_of(const Node& node) {
  if (!is_integer(node.type) || node.operands.size() != 2) return nullptr;
  if (has(node.op, Trait::Divides)) return node.operands[1];
  const Wide right = integer_value(node.operands[1]).value_or(0);
  if (node.op == Op::Shr && right > 0 && right < 31) return int64(int64_t{1} << right);
  const bool is_mask = right > 0 && right < INT32_MAX && std::has_single_bit(static_cast<uint64_t>(right + 1));
  return node.op == Op::And && is_mask ? int64(static_cast<int64_t>(right + 1)) : nullptr;
}

/// Whether it does the same in a loop of its own, which some lanes run before others.
bool can_run_in_parts(const Statement& statement, bool is_in_loop = false) {
  if (may_cooperate(statement)) return false;
  bool can = is_in_loop || !(statement.as<Break>() || statement.as<Continue>());
  for_each_block(statement, [&](const Block& nested) {
    for (const Statement& each : nested) can = can && can_run_in_parts(each, is_in_loop || is_loop(statement));
  });
  return can;
}

/// One run of statements, as it is rewritten for the first part of what is left of a gang.
class Part {
 public:
  Part(Function& function, const Divergence& divergence, int width)
      : function_(function), divergence_(divergence), width_(width) {}

  bool is_cut() const { return !divisions_.empty(); }

  void add(const Statement& statement) {
    span_ = statement.span;
    Statement copy = statement;
    // What the ranges say of a node holds only if the first lane is sure to come to it.
    if (!copy.as<While>()) for_each_operand(copy, [&](Expr& operand) { operand = rewrite(operand, !has_jumped_); });
    const auto* assign = copy.as<Assign>();
    const Expr value = assign != nullptr && is_integer(assign->value->type) ? on_entry(assign->value) : nullptr;
    const std::span whole(&copy, 1);
    for_each_statement(whole, [&](const Statement& each) {
      for_each_target(each, [&](VariableId id) { values_[id] = nullptr; });
      has_jumped_ |= is_jump(each);
    });
    if (value && !has_jumped_) values_[assign->target] = value;
    for_each_block(copy, [&](Block& nested) {
      for_each_statement(nested, [&](Statement& each) {
        for_each_operand(each, [&](Expr& operand) { operand = rewrite(operand, false); });
      });
    });
    body_.push_back(std::move(copy));
  }

  /// What takes the place of the `original` statements.
  Statement finish(Block original) {
    const Span span = original.front().span;
    body_.push_back({Break{}, span});
    head_.push_back({If{make(Op::Le, {convert(lane_, Scalar::Int64), last_lane_}), std::move(body_), {}}, span});
    Statement loop = {While{boolean(true), std::move(head_)}, span};
    if (is_constant(pays_, 1)) return loop;
    return {If{make(Op::Usually, {pays_}), {std::move(loop)}, std::move(original)}, span};
  }

  double expected_cuts() const { return expected_cuts_; }

 private:
  /// `positive` is the divisor where it is large enough, and `first` the dividend of the first lane.
  struct Division {
    Expr dividend, divisor, positive, first, remainder, quotient = nullptr;
    int64_t stride;
  };

  /// `value` as it can be computed before the statements, or null.
  Expr on_entry(const Expr& value) const {
    bool is_known = true;
    const Expr result = rewrite_nodes(value, [&](const Expr& node) {
      const auto found = node->op == Op::Variable ? values_.find(node->id) : values_.end();
      if (found == values_.end()) return node;
      is_known &= found->second != nullptr;
      return is_known ? within(found->second, node->range) : node;
    });
    return is_known && is_cheap(result) ? result : nullptr;
  }

  Shape shape_of(const Expr& value) const {
    if (value->op == Op::Variable && own_.contains(value->id))
      return value->id == lane_->id ? Shape{Shape::Kind::Affine, 1} : Shape::uniform();
    if (value->operands.empty()) return divergence_.shape(value);
    std::vector<Shape> operands;
    operands.reserve(value->operands.size());
    for (const Expr& operand : value->operands) operands.push_back(shape_of(operand));
    return shape_from_operands(*value, operands, width_);
  }

  Expr rewrite(const Expr& value, bool is_sure) {
    std::vector<Expr> operands = value->operands;
    for (size_t k = 0; k < operands.size(); ++k)
      operands[k] = rewrite(operands[k], is_sure && (k == 0 || !is_lazy(value->op)));
    Expr node = operands == value->operands ? value : with_operands(value, std::move(operands));
    Division* division = divisor_of(*node) ? division_for(node, is_sure) : nullptr;
    if (division == nullptr) return node;
    if (gives_remainder(node->op))
      return make_exact(Op::Add, {division->remainder, distance(node->type, division->stride)}, node->range);
    if (!division->quotient) add_quotient(*division);
    return within(division->quotient, node->range);
  }

  Division* division_for(const Expr& node, bool may_add) {
    const Expr dividend = on_entry(node->operands[0]), divisor = on_entry(convert(divisor_of(*node), node->type));
    if (!dividend || !divisor) return nullptr;
    for (Division& known : divisions_) {
      if (equal(known.dividend, dividend) && equal(known.divisor, divisor)) return &known;
    }
    const Shape shape = shape_of(dividend);
    const Wide shortest = Wide{shape.stride} * width_ / 2;
    const Expr whole = on_entry(node);
    if (!may_add || divisions_.size() == kMostDivisions || shape.kind != Shape::Kind::Affine || shape.stride <= 0 ||
        size_of(node->type) < 4 || !shape_of(divisor).is_uniform() || reads_any(divisor, own_) ||
        divisor->range.high < shortest || !whole || !shape_of(whole).is_varying()) {
      return nullptr;
    }
    return &divisions_.emplace_back(cut_at(dividend, divisor, shape.stride, shortest));
  }

  Division cut_at(const Expr& dividend, const Expr& divisor, int64_t stride, Wide shortest) {
    if (!lane_) {
      const VariableId lane = function_.add_variable({"lane", Scalar::Int32});
      own_.insert(lane);
      head_.push_back({Perform{.op = Op::LaneFromFirst, .result = lane}, span_});
      lane_ = with_range(function_.read(lane), {0, width_ - 1});
    }
    const Scalar type = dividend->type;
    if (divisor->range.low < shortest)
      pays_ = make(Op::And, {pays_, make(Op::Ge, {divisor, constant(type, shortest)})});
    const Expr positive = within(divisor, {shortest, divisor->range.high});
    const Expr first = keep(with_range(make(Op::Sub, {dividend, distance(type, stride)}), dividend->range));
    const Expr remainder = keep(make(Op::Mod, {first, positive}));
    const Expr reach = constant(type, Wide{stride} * width_);
    const auto limit_to = [&](const Expr& last, const Expr& start) {
      const Expr rest = convert(make(Op::Min, {make(Op::Sub, {last, start}), reach}), Scalar::Int64);
      last_lane_ =
          make(Op::Min, {last_lane_, make(Op::Quotient, {within(rest, {0, reach->range.high}), int64(stride)})});
    };
    limit_to(make(Op::Sub, {positive, constant(type, 1)}), remainder);
    // The dividend may wrap round between two lanes.
    if (const Wide most = Interval::of(type).high; dividend->range.high + reach->range.high > most)
      limit_to(constant(type, most), make(Op::Max, {first, constant(type, 0)}));
    const Wide whole_steps = divisor->range.low / stride;
    const double run = divisor->range.single() ? static_cast<double>(whole_steps) : kUsualRun;
    expected_cuts_ += (width_ - 1) / run;
    return {.dividend = dividend,
            .divisor = divisor,
            .positive = positive,
            .first = first,
            .remainder = remainder,
            .stride = stride};
  }

  /// It goes before the remainder, which then needs no division of its own.
  void add_quotient(Division& division) {
    division.quotient = keep(make(Op::FloorDiv, {division.first, division.positive}));
    const auto place =
        std::ranges::find_if(head_, [&](const Statement& each) { return assigns({&each, 1}, division.remainder->id); });
    const Expr rest = make(Op::Sub, {division.first, make(Op::Mul, {division.quotient, division.positive})});
    place->as<Assign>()->value = with_range(rest, division.remainder->range);
    std::rotate(place, head_.end() - 1, head_.end());
  }

  Expr distance(Scalar type, int64_t stride) const {
    return make(Op::Mul, {convert(lane_, type), constant(type, stride)});
  }

  Expr keep(const Expr& value) {
    const VariableId variable = function_.add_variable({"", value->type});
    own_.insert(variable);
    head_.push_back({Assign{variable, value}, span_});
    return with_range(function_.read(variable), value->range);
  }

  Function& function_;
  const Divergence& divergence_;
  int width_;
  Span span_;
  Block head_, body_;
  std::vector<Division> divisions_;
  std::set<VariableId> own_;
  std::map<VariableId, Expr> values_;  ///< Of the variables that the statements assign: as `on_entry` gives them.
  /// Lanes count from the first, and the part reaches to the last.
  Expr lane_, last_lane_ = int64(kWarpSize), pays_ = boolean(true);
  bool has_jumped_ = false;
  double expected_cuts_ = 0;
};

class Cutter {
 public:
  Cutter(Module& module, const Assumptions& assumptions, const GangLayout& layout)
      : module_(module), divergence_(module, 0, layout, assumptions.block), width_(layout.width) {
    if (any_statement(module.kernel().body, is_barrier)) in_block_.emplace(module, 0, std::nullopt, assumptions.block);
  }

  std::optional<double> run() {
    Block body = cut(module_.kernel().body);
    if (parts_) module_.kernel().body = std::move(body);
    return parts_;
  }

 private:
  Block cut(std::span<const Statement> statements) {
    Block out;
    while (!statements.empty()) {
      const size_t taken = cut_from(statements, out);
      if (taken == 0) out.push_back(cut_inside(statements.front()));
      statements = statements.subspan(std::max<size_t>(taken, 1));
    }
    return out;
  }

  Statement cut_inside(const Statement& statement) {
    Statement copy = statement;
    // A loop that the gang counts together would lose its hoisted guards.
    const auto* loop = statement.as<For>();
    if (loop != nullptr && divergence_.shape(loop->counter).is_uniform() && !divergence_.paths(statement).has_barrier)
      return copy;
    std::vector<const Block*> blocks;
    for_each_block(statement, [&](const Block& nested) { blocks.push_back(&nested); });
    size_t index = 0;
    for_each_block(copy, [&](Block& nested) { nested = cut(*blocks[index++]); });
    return copy;
  }

  static bool assigns_any(const Statement& statement, auto&& test) {
    return any_statement({&statement, 1}, [&](const Statement& each) {
      bool found = false;
      for_each_target(each, [&](VariableId id) { found = found || test(id); });
      return found;
    });
  }

  /// How many of the statements can run in parts.
  size_t longest_part(std::span<const Statement> statements) const {
    const Liveness& liveness = divergence_.liveness();
    // Lanes that wait for their turn keep what they have, so a variable of theirs that changed would be irregular.
    const auto is_kept = [&](VariableId id) {
      return liveness.before(statements.front()).contains(id) && !divergence_.shape(id).is_varying();
    };
    const auto returns = [](const Statement& each) { return each.as<Return>() != nullptr; };
    size_t count = 0;
    for (double size = 0; count < statements.size(); ++count) {
      const std::span<const Statement> next = statements.subspan(count, 1);
      size += code_size(module_, next);
      if (size > budget_ || !can_run_in_parts(next[0]) || assigns_any(next[0], is_kept)) break;
      if (in_block_ && any_statement(next, returns)) break;
    }
    // The way to a barrier must still be seen to be the same for the whole block.
    for (size_t k = count; in_block_ && k-- > 0;) {
      const VariableSet& wanted = liveness.after(statements[count - 1]);
      const auto is_shared = [&](VariableId id) { return wanted.contains(id) && in_block_->shape(id).is_uniform(); };
      if (assigns_any(statements[k], is_shared)) count = k;
    }
    return count;
  }

  /// Returns how many of the statements it has taken.
  size_t cut_from(std::span<const Statement> statements, Block& out) {
    bool divides = false;
    for_each_operand(statements.front(), [&](const Expr& operand) {
      divides |= any_node(operand, [](const Expr& node) { return divisor_of(*node) != nullptr; });
    });
    if (!divides) return 0;
    const size_t taken = longest_part(statements);
    Part part(module_.kernel(), divergence_, width_);
    for (size_t k = 0; k < taken && (k == 0 || part.is_cut()); ++k) part.add(statements[k]);
    if (!part.is_cut()) return 0;
    budget_ -= code_size(module_, statements.first(taken));
    parts_ = std::max(parts_.value_or(1), 1 + part.expected_cuts());
    out.push_back(part.finish({statements.begin(), statements.begin() + static_cast<ptrdiff_t>(taken)}));
    return taken;
  }

  Module& module_;
  Divergence divergence_;
  std::optional<Divergence> in_block_;  ///< Only if there are barriers.
  int width_;
  double budget_ = kMostCutCode;
  std::optional<double> parts_;
};

}  // namespace

std::optional<double> cut_gangs(Module& module, const Assumptions& assumptions, const GangLayout& layout) {
  return Cutter(module, assumptions, layout).run();
}

bool divides_integers(const Module& module) {
  bool found = false;
  for_each_node(module.kernel().body, [&](const Expr& node) { found = found || divisor_of(*node); });
  return found;
}

}  // namespace lanewise::passes
