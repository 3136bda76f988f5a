#include "passes/simplify/count_loops.h"

#include <algorithm>
#include <optional>

#include "analysis/early_values.h"
#include "analysis/liveness.h"
#include "ir/blocks.h"
#include "ir/ranges.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// `while (compare(counter, bound)) { ...; counter += step; }`
struct Stepping {
  Expr counter, bound;
  Op compare;
  Expr next = nullptr;  ///< What the counter is assigned.
  Expr step = nullptr;  ///< An int64. Only its low bits matter.
};

Op mirrored(Op compare) {
  return compare == Op::Lt   ? Op::Gt
         : compare == Op::Gt ? Op::Lt
         : compare == Op::Le ? Op::Ge
         : compare == Op::Ge ? Op::Le
                             : compare;
}

/// What `value` converts, if no bit of a `type` is lost.
Expr unconverted(const Expr& value, Scalar type) {
  const bool keeps =
      value->op == Op::Convert && is_integer(value->operands[0]->type) && size_of(value->type) >= size_of(type);
  return keeps ? value->operands[0] : value;
}

Expr step_of(const Expr& next, const Expr& counter) {
  const Expr whole = unconverted(next, counter->type);
  const Node& sum = *whole;
  if ((sum.op != Op::Add && sum.op != Op::Sub) || size_of(sum.type) < size_of(counter->type)) return nullptr;
  for (int side = 0; side < (sum.op == Op::Add ? 2 : 1); ++side) {
    if (!equal(unconverted(sum.operands[side], counter->type), counter)) continue;
    const Scalar as_signed = size_of(sum.type) == 8 ? Scalar::Int64 : Scalar::Int32;
    const Expr step = convert(convert(sum.operands[1 - side], as_signed), Scalar::Int64);
    return sum.op == Op::Add ? step : make(Op::Neg, {step});
  }
  return nullptr;
}

/// Takes the assignment of the counter from the last assignments of `block`, none after it reading the counter.
Expr take_step(Block& block, size_t end, const Expr& counter) {
  for (size_t index = end; index-- > 0 && block[index].as<Assign>();) {
    const Assign assign = *block[index].as<Assign>();
    if (assign.target == counter->id) {
      block.erase(block.begin() + static_cast<ptrdiff_t>(index));
      return assign.value;
    }
    if (any_node(assign.value, [&](const Expr& node) { return equal(node, counter); })) break;
  }
  return nullptr;
}

/// The same before each `Continue` of the loop. Says whether each had one, and they agree with `next`.
bool take_steps(Block& block, const Expr& counter, const Expr& next) {
  if (!block.empty() && block.back().as<Continue>()) {
    const Expr taken = take_step(block, block.size() - 1, counter);
    if (!taken || !equal(taken, next)) return false;
  }
  return std::ranges::all_of(block, [&](Statement& statement) {
    auto* branch = statement.as<If>();
    return !branch || (take_steps(branch->then_body, counter, next) && take_steps(branch->else_body, counter, next));
  });
}

/// What the last of `before` gives the counter, if that can be said again.
Expr first_value(const Expr& counter, const Block& before) {
  const Assign* last = before.empty() ? nullptr : before.back().as<Assign>();
  const auto may_differ = [&](const Expr& node) { return node->op == Op::Load || equal(node, counter); };
  return last != nullptr && last->target == counter->id && !any_node(last->value, may_differ) ? last->value : counter;
}

class LoopCounter {
 public:
  LoopCounter(Function& function, SignedOverflow overflow) : function_(function), overflow_(overflow) {}

  bool run() {
    const Function original = function_;
    const analysis::Liveness liveness(original);
    liveness_ = &liveness;
    function_.body = count(original.body);
    return function_.variables.size() > original.variables.size();
  }

 private:
  Block count(const Block& block) {
    Block out;
    for (const Statement& statement : block) {
      Statement inner = with_blocks(statement, [&](const Block& nested) { return count(nested); });
      const auto* loop = inner.as<While>();
      if (loop == nullptr || (!add_counted(statement, *loop, 0, out) && !add_counted(statement, *loop, 1, out)))
        out.push_back(std::move(inner));
    }
    return out;
  }

  static bool is_fixed(const Expr& value, const Block& body) {
    const auto has_effects = [](const Statement& statement) { return statement.as<Perform>() || statement.as<Call>(); };
    // With no way to write, a loop can still be waiting for another thread to change its bound, but not while it
    // counts.
    return !any_node(value, [&](const Expr& node) {
      return (node->op == Op::Variable && assigns(body, node->id)) ||
             (node->op == Op::Load && any_statement(body, has_effects));
    });
  }

  /// With the counter on this `side` of the comparison.
  bool add_counted(const Statement& original, const While& loop, int side, Block& out) {
    const Node& test = *loop.condition;
    if (!is_comparison(test.op) || test.op == Op::Eq || !is_integer(test.operands[0]->type)) return false;
    const Expr& compared = test.operands[side];
    Stepping stepping = {compared->op == Op::Convert ? compared->operands[0] : compared, test.operands[1 - side],
                         side == 0 ? test.op : mirrored(test.op)};
    const Expr& counter = stepping.counter;
    if (counter->op != Op::Variable || !is_integer(counter->type) || liveness_->after(original).contains(counter->id))
      return false;
    if (!is_fixed(stepping.bound, loop.body)) return false;
    Block body = loop.body;
    stepping.next = take_step(body, body.size(), counter);
    stepping.step = stepping.next ? step_of(stepping.next, counter) : nullptr;
    // Ranges may say what holds only in the threads that get as far as the step.
    if (stepping.step && overflow_ == SignedOverflow::Wraps) stepping.step = analysis::early_value(stepping.step, {});
    if (!stepping.step || reads_memory(stepping.step) || !is_fixed(stepping.step, loop.body)) return false;
    if (!take_steps(body, counter, stepping.next) || assigns(body, counter->id)) return false;
    return add_counted(original, stepping, std::move(body), out);
  }

  Expr held(const Expr& value, Span span, Block& out) {
    if (!reads_memory(value)) return value;
    const VariableId copy = function_.add_variable({"", value->type});
    out.push_back({Assign{copy, value}, span});
    return function_.read(copy);
  }

  bool add_counted(const Statement& original, const Stepping& stepping, Block body, Block& out) {
    const auto& [counter, given_bound, compare, next, step] = stepping;
    const Span span = original.span;
    const std::optional<Wide> fixed_step = integer_value(step);
    if (compare == Op::Ne && fixed_step.value_or(0) == 0) return false;
    const bool rises = compare == Op::Ne ? fixed_step > 0 : compare == Op::Lt || compare == Op::Le;
    const bool cannot_wrap = overflow_ == SignedOverflow::Never && given_bound->type == counter->type &&
                             is_signed(counter->type) && size_of(counter->type) >= 4;
    const bool is_plain = given_bound->type == counter->type && (compare == Op::Lt || compare == Op::Gt) &&
                          fixed_step &&
                          (cannot_wrap ? (*fixed_step > 0) == rises && *fixed_step != 0 : rises && fixed_step == 1);
    Block before;
    const Expr first = first_value(counter, out);
    const Expr bound = held(given_bound, span, before);
    const VariableId own = function_.add_variable(Variable(function_.variables[counter->id]));
    rename_variables(body, [&](VariableId id) { return id == counter->id ? own : id; });
    if (is_plain) {
      append(out, std::move(before));
      out.push_back({For{own, first, bound, convert(step, counter->type), std::move(body)}, span});
      return true;
    }

    // An int64 counts instead, if it takes the same values.
    const Interval both = Interval::of(counter->type).meet(Interval::of(bound->type)).meet(kAddable);
    const Expr start = convert(first, Scalar::Int64), last = convert(bound, Scalar::Int64);
    const Expr stop = make(Op::Add, {last, int64(compare == Op::Le ? 1 : compare == Op::Ge ? -1 : 0)});
    const Expr beyond = make(Op::Add, {stop, make(Op::Add, {step, int64(rises ? -1 : 1)})});
    Expr agrees = boolean(true);
    if (compare == Op::Ne) {
      const Expr lands = make(Op::Eq, {make(Op::Mod, {make(Op::Sub, {stop, start}), step}), int64(0)});
      agrees = make(Op::And, {make(rises ? Op::Le : Op::Ge, {start, stop}), lands});
    }
    const auto require = [&](const Expr& value, Interval range) {
      agrees = make(Op::And, {agrees, make(Op::Ge, {value, constant(Scalar::Int64, range.low)})});
      agrees = make(Op::And, {agrees, make(Op::Le, {value, constant(Scalar::Int64, range.high)})});
    };
    require(start, both);
    require(last, Interval::of(bound->type).meet(kAddable));
    require(step, rises ? Interval{1, kAddable.high} : Interval{kAddable.low, -1});
    if (!cannot_wrap || compare == Op::Le || compare == Op::Ge)
      require(beyond, rises ? Interval{2 * kAddable.low, both.high} : Interval{both.low, 2 * kAddable.high});
    const bool is_sure = is_constant(agrees, 1);
    const bool cooperates = any_statement(body, [](const Statement& statement) {
      return statement.as<Call>() || (statement.as<Perform>() && converges(statement.as<Perform>()->op));
    });
    if (is_constant(agrees, 0) || (cooperates && !is_sure)) return false;

    const VariableId wide = function_.add_variable({"", Scalar::Int64});
    body.insert(body.begin(), {Assign{own, convert(function_.read(wide), counter->type)}, span});
    Statement counted = {For{wide, start, stop, step, std::move(body)}, span};
    append(out, std::move(before));
    out.push_back(is_sure ? std::move(counted) : Statement{If{agrees, {std::move(counted)}, {original}}, span});
    return true;
  }

  Function& function_;
  SignedOverflow overflow_;
  const analysis::Liveness* liveness_ = nullptr;
};

}  // namespace

bool count_loops(Function& function, SignedOverflow overflow) {
  const auto is_while = [](const Statement& statement) { return statement.as<While>() != nullptr; };
  return any_statement(function.body, is_while) && LoopCounter(function, overflow).run();
}

bool count_loops(Module& module) {
  bool found = false;
  for (Function& function : module.functions) found |= count_loops(function, SignedOverflow::Wraps);
  return found;
}

}  // namespace lanewise::passes
