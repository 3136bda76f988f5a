#include "passes/simplify/simplify.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "analysis/call_graph.h"
#include "analysis/cost.h"
#include "analysis/range_state.h"
#include "analysis/widening.h"
#include "ir/blocks.h"
#include "passes/simplify/constant_tables.h"
#include "passes/simplify/strength_reduction.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// For each function, the range of each parameter over the calls seen so far.
using Arguments = std::vector<std::vector<Interval>>;

/// The ranges that an earlier run has left on what `function` returns. One that raises an exception returns zeros.
std::vector<Interval> returned_ranges(const Function& function) {
  std::vector<Interval> ranges;
  for (const Variable& result : function.results)
    ranges.push_back(is_integer(result.type) ? Interval{0, 0} : Interval::of(result.type));
  for_each_statement(function.body, [&](const Statement& statement) {
    const auto* exit = statement.as<Return>();
    for (size_t k = 0; exit != nullptr && k < exit->values.size(); ++k)
      ranges[k] = ranges[k].join(exit->values[k]->range);
  });
  return ranges;
}

struct Interfaces {
  Arguments arguments, results;
};

Interval position_range(const Node& node, const Assumptions& assumptions) {
  const int axis = static_cast<int>(node.id);
  const Wide widest = axis == 2 ? 64 : kMaxBlockThreads;
  const Interval block =
      assumptions.block ? Interval{(*assumptions.block)[axis], (*assumptions.block)[axis]} : Interval{1, widest};
  const Wide blocks = std::min<Wide>(assumptions.max_grid[axis], assumptions.max_global_size / block.low);
  const Wide threads = std::min<Wide>(blocks * block.high, assumptions.max_global_size);
  switch (node.op) {
    case Op::ThreadIdx: return {0, block.high - 1};
    case Op::BlockDim: return block;
    case Op::BlockIdx: return {0, blocks - 1};
    case Op::GridDim: return {1, blocks};
    case Op::GlobalIdx: return {0, threads - 1};
    case Op::GlobalDim: return {block.low, threads};
    case Op::DynamicSharedBytes: return {0, 1 << 20};
    default: return node.range;
  }
}

Interval result_range(const Statement& statement, Scalar type) {
  const auto* perform = statement.as<Perform>();
  if (perform == nullptr || effect_of(perform->op) != Effect::Block) return Interval::of(type);
  return {0, perform->op == Op::BarrierCount ? kMaxBlockThreads : 1};
}

/// Converts a float that is known to be small by way of 32 bits, and without saturating.
Expr with_real_range(const Expr& truncation, const RealRange& reals) {
  if (!reals || reals->low < INT32_MIN || reals->high > INT32_MAX) return truncation;
  const Interval range = {static_cast<int32_t>(reals->low), static_cast<int32_t>(reals->high)};
  if (!range.fits(truncation->type)) return truncation;
  return convert(truncate_exactly(truncation->operands[0], range.meet(truncation->range)), truncation->type);
}

/// The values of the counter inside the loop; empty if the loop never runs.
Interval counter_range(const For& loop) {
  const Interval start = loop.start->range;
  const Interval stop = loop.stop->range;
  const Interval step = loop.step->range;
  Interval up = step.high > 0 ? Interval{start.low, stop.high - 1} : Interval{1, 0};
  if (start.single() && step.single() && !up.empty()) up.high -= (up.high - up.low) % step.low;
  return up.join(step.low < 0 ? Interval{stop.low + 1, start.high} : Interval{1, 0});
}

/// Runs the function on ranges, and writes it out again as it goes. A loop is run until its ranges hold, and the last
/// of those rounds is the one kept.
class Simplifier {
 public:
  Simplifier(const Function& function, const Assumptions& assumptions, ConstantTables& tables, Interfaces& interfaces)
      : function_(function), assumptions_(assumptions), tables_(tables), interfaces_(interfaces) {}

  Block run(const Block& block, Flow& flow) {
    Block out;
    for (const Statement& statement : block) {
      if (!flow) break;
      run(statement, flow, out);
    }
    return out;
  }

 private:
  struct Exits {
    Flow broken, continued;
  };

  Expr evaluate(const Expr& value, const RangeState& known) const {
    if (value->op == Op::Constant) return value;
    Expr result = value;
    if (is_lazy(value->op)) {
      result = evaluate_lazy(value, known);
    } else if (!value->operands.empty()) {
      std::vector<Expr> operands;
      operands.reserve(value->operands.size());
      for (const Expr& operand : value->operands) operands.push_back(evaluate(operand, known));
      result = with_operands(value, std::move(operands));
    }
    if (result->op == Op::Load) result = tables_.simplify(result);
    if (truncates_real(*result)) result = reduce_strength(result);
    if (truncates_real(*result)) result = with_real_range(result, known.real_range_of(result->operands[0]));
    if (!is_integer(result->type) && result->type != Scalar::Bool) return reduce_strength(result);
    const Interval range = known.range_of(result).meet(position_range(*result, assumptions_));
    if (range.single() && !reads_memory(result)) return constant(result->type, range.low);
    return reduce_strength(range.empty() ? result : with_range(result, range));
  }

  Expr evaluate_lazy(const Expr& value, const RangeState& known) const {
    std::vector<Expr> operands = {evaluate(value->operands[0], known)};
    for (size_t k = 1; k < value->operands.size(); ++k) {
      const Flow flow = given(known, operands[0], k == 1 && value->op != Op::OrElse);
      operands.push_back(evaluate(value->operands[k], flow ? *flow : known));
    }
    return with_operands(value, std::move(operands));
  }

  void run(const Statement& statement, Flow& flow, Block& out) {
    if (const auto* branch = statement.as<If>()) return run_branch(*branch, statement.span, flow, out);
    if (is_loop(statement)) return run_loop(statement, flow, out);
    if (const auto* scope = statement.as<Scope>()) {
      scopes_.emplace_back();
      out.push_back({Scope{scope->function, run(scope->body, flow)}, statement.span});
      join(flow, scopes_.back());
      scopes_.pop_back();
      return;
    }
    Statement& copy = out.emplace_back(statement);
    for_each_operand(copy, [&](Expr& operand) { operand = evaluate(operand, *flow); });
    if (const auto* call = copy.as<Call>()) return run_call(*call, *flow);
    for_each_target(copy, [&](VariableId id) {
      flow->assign(id, copy.as<Assign>() ? flow->assigned_range(copy.as<Assign>()->value)
                                         : result_range(copy, function_.variables[id].type));
    });
    if (copy.as<Break>()) join(loops_.back().broken, flow);
    if (copy.as<Continue>()) join(loops_.back().continued, flow);
    if (const auto* exit = copy.as<Return>(); exit && exit->outward < scopes_.size()) {
      join(scopes_[scopes_.size() - 1 - exit->outward], flow);
    }
    if (is_jump(copy)) flow.reset();
  }

  void run_call(const Call& call, RangeState& known) {
    std::vector<Interval>& ranges = interfaces_.arguments[call.callee];
    ranges.resize(call.arguments.size(), {1, 0});
    for (size_t k = 0; k < ranges.size(); ++k) ranges[k] = ranges[k].join(known.assigned_range(call.arguments[k]));
    for (size_t k = 0; k < call.results.size(); ++k) known.assign(call.results[k], interfaces_.results[call.callee][k]);
  }

  void run_branch(const If& branch, Span span, Flow& flow, Block& out) {
    const Expr condition = evaluate(branch.condition, *flow);
    Flow otherwise = given(flow, condition, false);
    flow = given(std::move(flow), condition, true);
    const bool decided = (!flow || !otherwise) && !reads_memory(condition);
    If result = {condition, run(branch.then_body, flow), run(branch.else_body, otherwise)};
    join(flow, otherwise);
    if (decided) {
      append(out, std::move(result.then_body));
      append(out, std::move(result.else_body));
    } else {
      out.push_back({std::move(result), span});
    }
  }

  /// One round: from the ranges at the head, the loop as it then simplifies, and the ranges at its latch and exit.
  Statement run_iteration(const Statement& loop, const For* bounds, const RangeState& head, Flow& latch, Flow& exit) {
    Statement result = {Break{}, loop.span};
    loops_.emplace_back();
    if (bounds != nullptr) {
      latch = exit = head;
      latch->assign(bounds->counter, counter_range(*bounds));
      const Expr counter = with_range(function_.read(bounds->counter), counter_range(*bounds));
      if (bounds->step->range.low >= 0) {
        latch = given(std::move(latch), make(Op::Lt, {counter, bounds->stop}), true);
      }
      result.node = For{bounds->counter, bounds->start, bounds->stop, bounds->step, run(loop.as<For>()->body, latch)};
    } else {
      const Expr condition = evaluate(loop.as<While>()->condition, head);
      latch = given(head, condition, true);
      exit = given(head, condition, false);
      result.node = latch ? While{condition, run(loop.as<While>()->body, latch)} : While{boolean(false), {}};
    }
    join(latch, loops_.back().continued);
    join(exit, loops_.back().broken);
    loops_.pop_back();
    return result;
  }

  void run_loop(const Statement& loop, Flow& flow, Block& out) {
    std::optional<For> bounds;
    if (const auto* counted = loop.as<For>()) {
      bounds = For{counted->counter,
                   evaluate(counted->start, *flow),
                   evaluate(counted->stop, *flow),
                   evaluate(counted->step, *flow),
                   {}};
      if (counter_range(*bounds).empty()) return;
    }
    const Wide iterations = bounds ? most_iterations(*bounds) : Interval::of(Scalar::UInt64).high;
    // Guesses outlive a visit, so an inner loop starts from where the outer loop's last round left it.
    Widening& widening = widenings_.try_emplace(&loop, function_, loop).first->second;
    const RangeState entry = *flow;
    RangeState head = entry;
    for (auto& [id, guess] : widening.guesses) {
      if (is_float(function_.variables[id].type)) guess = Interval::of(function_.variables[id].type);
      if (!bounds) widening.note_start(entry.variable(id));
      guess = guess.join(entry.variable(id)).meet(widening.limit(id, entry.variable(id), iterations));
    }
    for (int round = 0;; ++round) {
      for (const auto& [id, guess] : widening.guesses) head.assign(id, guess);
      Flow latch;
      Statement result = run_iteration(loop, bounds ? &*bounds : nullptr, head, latch, flow);
      bool holds = true;
      for (auto& [id, guess] : widening.guesses) {
        const Interval limit = widening.limit(id, entry.variable(id), iterations);
        if (!latch || latch->variable(id).meet(limit).within(guess)) continue;
        guess = widening.widen(id, guess, latch->variable(id).meet(limit), round).meet(limit);
        holds = false;
      }
      if (!holds) continue;
      if (bounds || !is_constant(result.as<While>()->condition, 0)) out.push_back(std::move(result));
      return;
    }
  }

  const Function& function_;
  const Assumptions& assumptions_;
  ConstantTables& tables_;
  Interfaces& interfaces_;
  std::vector<Exits> loops_;
  std::vector<Flow> scopes_;
  std::unordered_map<const Statement*, Widening> widenings_;
};

bool has_truncation(const Function& function) {
  bool found = false;
  for_each_node(function.body, [&](const Expr& node) { found |= truncates_real(*node); });
  return found;
}

}  // namespace

Interval input_range(const Module& module, const Assumptions& assumptions, size_t word) {
  const Scalar type = module.inputs[word].type;
  const bool known = !assumptions.inputs.empty() && (is_integer(type) || type == Scalar::Bool);
  return known ? assumptions.inputs[word].meet(Interval::of(type)) : Interval::of(type);
}

void simplify(Module& module, const Assumptions& assumptions) {
  const CallGraph graph = call_graph(module);
  ConstantTables tables(module);
  Interfaces interfaces = {Arguments(module.functions.size()), {}};
  for (const Function& function : module.functions) interfaces.results.push_back(returned_ranges(function));
  const Arguments& arguments = interfaces.arguments;
  const bool follows_reals = std::ranges::any_of(module.functions, has_truncation);
  for (auto id = graph.callees_first.rbegin(); id != graph.callees_first.rend(); ++id) {
    Function& function = module.functions[*id];
    Flow flow = RangeState(function, follows_reals);
    // A function that a recursive one calls may come before some of its callers.
    const bool all_calls_seen = std::none_of(graph.recursive.begin(), graph.recursive.end(), std::identity());
    for (size_t k = 0; k < function.parameters.size(); ++k) {
      const VariableId parameter = function.parameters[k];
      const bool known = all_calls_seen && k < arguments[*id].size();
      flow->assign(parameter, known ? arguments[*id][k] : Interval::of(function.variables[parameter].type));
    }
    for (size_t word = 0; *id == 0 && word < module.inputs.size(); ++word) {
      const Input& input = module.inputs[word];
      if (input.type != Scalar::Buffer) flow->assign(input.id, input_range(module, assumptions, word));
    }
    function.body = Simplifier(function, assumptions, tables, interfaces).run(function.body, flow);
  }
}

}  // namespace lanewise::passes
