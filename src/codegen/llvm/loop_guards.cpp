#include "codegen/llvm/loop_guards.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/cost.h"
#include "analysis/speculation.h"
#include "codegen/llvm/access.h"
#include "codegen/llvm/expressions.h"
#include "ir/blocks.h"
#include "ir/ranges.h"

namespace lanewise::cpu {

using ir::Expr;
using ir::Op;
using ir::Statement;
using ir::Wide;

namespace {

/// Work counts operations of a gang. This much takes a fraction of a second even if every load misses the caches.
constexpr Wide kMostUncheckedWork = 1 << 21;

/// In a shorter loop, the tests before it cost more than those in it.
constexpr Wide kFewestHoistedIterations = 4;

/// What can run in `statements` without a look at the cancellation flag, from 1 up to just over the limit.
Wide work_of(const Context& context, std::span<const Statement> statements) {
  const double work = worst_cost(context.plan.module, statements, analysis::Measure::Worst);
  return static_cast<Wide>(std::min<double>(work, kMostUncheckedWork)) + 1;
}

/// A load or a store that every iteration makes, at an offset that moves by a fixed distance.
struct Walk {
  const Statement* statement;
  Expr offset;                ///< Reads only the counter, and variables that the loop does not assign.
  std::vector<Expr> indices;  ///< It is right only while these are not negative.
};

/// The store that `statement` is, or the load that it assigns.
std::optional<ir::Access> plain_access(const Statement& statement) {
  if (const auto* assign = statement.as<ir::Assign>()) return access_of(assign->value);
  return ir::performs(statement, ir::Effect::Write) ? access_of(statement) : std::nullopt;
}

class WalkFinder {
 public:
  /// For runs of the loop that are short enough to need no look at the cancellation flag.
  explicit WalkFinder(const ir::For& loop)
      : counter_(loop.counter),
        counter_reach_(std::abs(static_cast<double>(loop.step->range.low * kMostUncheckedWork))) {
    forget_targets(loop.body);
    for (const Statement& statement : loop.body) {
      // The ranges of later nodes may rest on the jump not being taken.
      if (ir::any_statement({&statement, 1}, ir::is_jump)) break;
      if (const std::optional<ir::Access> access = plain_access(statement)) {
        std::vector<Expr> indices;
        const Expr offset = resolved(access->offset);
        if (const std::optional<Linear> linear = offset ? as_linear(offset, indices) : std::nullopt)
          walks.push_back({&statement, linear->value, std::move(indices)});
      }
      const auto* assign = statement.as<ir::Assign>();
      const Expr value = assign ? resolved(assign->value) : nullptr;
      forget_targets({&statement, 1});
      if (value && analysis::is_cheap(value)) definitions_[assign->target] = value;
    }
  }

  std::vector<Walk> walks;

 private:
  void forget_targets(std::span<const Statement> statements) {
    for_each_statement(statements, [&](const Statement& statement) {
      for_each_target(statement, [&](ir::VariableId id) { definitions_[id] = nullptr; });
    });
  }

  /// `value` without the variables that the loop assigns, or null.
  Expr resolved(const Expr& value) const {
    bool is_known = true;
    Expr result = rewrite_nodes(value, [&](const Expr& node) {
      const auto found = node->op == Op::Variable ? definitions_.find(node->id) : definitions_.end();
      is_known &= node->op != Op::Load && (found == definitions_.end() || found->second);
      return found != definitions_.end() && found->second ? found->second : node;
    });
    return is_known ? result : nullptr;
  }

  bool moves(const Expr& value) const {
    return ir::any_node(value, [&](const Expr& node) { return node->op == Op::Variable && node->id == counter_; });
  }

  /// A linear function of the counter, and a bound on how far it moves.
  struct Linear {
    Expr value;
    double reach;
  };

  std::optional<Linear> as_linear(const Expr& value, std::vector<Expr>& indices) const {
    if (!moves(value)) return Linear{value, 0};
    if (value->op == Op::Variable) return Linear{value, counter_reach_};
    if (!is_integer(value->type)) return std::nullopt;
    std::vector<Expr> operands;
    std::vector<double> reaches;
    for (const Expr& operand : value->operands) {
      const std::optional<Linear> part = as_linear(operand, indices);
      if (!part) return std::nullopt;
      operands.push_back(part->value);
      reaches.push_back(part->reach);
    }
    const Op op = value->op;
    double reach = reaches.front() + (reaches.size() > 1 ? reaches.back() : 0);
    if (op == Op::Wrap && reaches[1] == 0 && operands[0]->range.high >= 0) {
      indices.push_back(operands[0]);
      return Linear{with_range(operands[0], operands[0]->range.meet({0, operands[0]->range.high})), reach};
    }
    if (op == Op::Mul && (reaches[0] == 0 || reaches[1] == 0)) {
      const ir::Interval factor = operands[reaches[0] == 0 ? 0 : 1]->range;
      reach *= static_cast<double>(std::max({-factor.low, factor.high, Wide{1}}));
    } else if (op != Op::Add && op != Op::Sub && op != Op::Neg && op != Op::Convert) {
      return std::nullopt;
    }
    // Overflow in 64 bits does no harm: a short walk between two places in an array cannot have gone the long way
    // round.
    const Expr result = with_operands(value, std::move(operands));
    if (size_of(value->type) == 8 ? reach > 0x1p61 : may_wrap(*result)) return std::nullopt;
    return Linear{result, reach};
  }

  ir::VariableId counter_;
  double counter_reach_;
  /// The variables that the loop assigns: what they hold now, or null if that is not known.
  std::map<ir::VariableId, Expr> definitions_;
};

/// The walk's statement at its new offset.
Statement moved(const Walk& walk, bool is_guarded) {
  Statement result = *walk.statement;
  if (auto* assign = result.as<ir::Assign>()) {
    ir::Node load = *assign->value;
    load.operands[1] = walk.offset;
    load.in_bounds = !is_guarded;
    assign->value = std::make_shared<const ir::Node>(std::move(load));
  } else {
    auto& store = *result.as<ir::Perform>();
    store.operands[1] = walk.offset;
    store.in_bounds = !is_guarded;
  }
  return result;
}

/// Whether every lane of the walk is inside its array, as the counter goes in `steps` from `first` to `last`. It leaves
/// the counter at `first`.
Value* is_inside(Context& context, const Walk& walk, const Mask& active, ir::VariableId counter, Value* first,
                 Value* last, Value* steps) {
  Builder& b = context.builder;
  const Statement statement = moved(walk, true);
  const auto* assign = statement.as<ir::Assign>();
  Value* inside = b.getTrue();
  const auto access_at = [&](Value* value) {
    context.write(counter, {value});
    Access access =
        assign ? Access(context, *assign->value, active) : Access(context, *statement.as<ir::Perform>(), active);
    for (const Expr& index : walk.indices)
      inside = b.both(inside, test(context, make(Op::Ge, {index, ir::constant(index->type, 0)}), active).all);
    return access;
  };
  Access at_last = access_at(last);
  Access at_first = access_at(first);
  return b.both(inside, at_first.is_safe_up_to(at_last, b.CreateZExt(steps, b.getInt64Ty())));
}

}  // namespace

bool may_run_long(const Context& context, const Statement& loop) {
  return work_of(context, {&loop, 1}) > kMostUncheckedWork;
}

std::optional<HoistedGuards> hoist_guards(Context& context, const Statement& statement, const Mask& active) {
  Builder& b = context.builder;
  const auto* loop = statement.as<ir::For>();
  const Wide step = loop != nullptr ? integer_value(loop->step).value_or(0) : 0;
  if (step == 0 || analysis::most_iterations(*loop) < kFewestHoistedIterations ||
      !context.divergence.shape(loop->counter).is_uniform() || !context.divergence.shape(loop->stop).is_uniform() ||
      ir::any_statement(loop->body, [](const Statement& s) { return ir::is_loop(s) || s.as<ir::Call>(); })) {
    return std::nullopt;
  }
  const Scalar type = loop->step->type;
  Value* first = context.read(loop->counter).value;
  Value* stop = evaluate(context, loop->stop, active).value;
  Value* size = llvm::ConstantInt::get(first->getType(), static_cast<uint64_t>(step < 0 ? -step : step));
  Value* low = step > 0 ? first : stop;
  Value* high = step > 0 ? stop : first;
  Value* steps = b.CreateUDiv(b.CreateAdd(high, b.CreateNot(low)), size);
  Value* distance = b.CreateMul(steps, size);
  Value* last = step > 0 ? b.CreateAdd(first, distance) : b.CreateSub(first, distance);

  HoistedGuards guards = {
      is_signed(type) ? b.CreateICmpSLT(low, high) : b.CreateICmpULT(low, high), {}, {context, statement}};
  guards.hold = b.both(guards.hold, guards.extremes.start(active));
  const bool is_long = may_run_long(context, statement);
  if (is_long) {
    const auto most = static_cast<uint64_t>(kMostUncheckedWork / work_of(context, loop->body));
    guards.hold = b.both(guards.hold, b.CreateICmpULT(b.CreateZExt(steps, b.getInt64Ty()), b.getInt64(most)));
  }
  for (const Walk& walk : WalkFinder(*loop).walks) {
    Value* inside = is_inside(context, walk, active, loop->counter, first, last, steps);
    if (llvm::isa<llvm::Constant>(inside)) continue;
    guards.hold = b.both(guards.hold, inside);
    guards.replacements.emplace(walk.statement, moved(walk, false));
  }
  // LLVM can vectorise a single thread's loop, unless that looks at the flag.
  if (guards.replacements.empty() && guards.extremes.empty() && !(is_long && b.width() == 1)) return std::nullopt;
  return guards;
}

}  // namespace lanewise::cpu
