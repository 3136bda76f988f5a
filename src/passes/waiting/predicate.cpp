#include "passes/waiting/predicate.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <unordered_map>
#include <utility>

#include "analysis/block_uniformity.h"
#include "analysis/cost.h"
#include "ir/blocks.h"
#include "passes/lower/lower_loops.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

bool is_collective(const Statement& statement) {
  return performs(statement, Effect::Block) || performs(statement, Effect::Warp);
}

/// Whether inactive threads must go through the statement too.
bool is_joint(const Statement& statement) { return any_statement({&statement, 1}, is_collective); }

bool branches_after_last_barrier(const Block& block) {
  return std::any_of(block.rbegin(), std::find_if(block.rbegin(), block.rend(), is_joint),
                     [](const Statement& statement) { return !statement.as<Assign>() && !statement.as<Perform>(); });
}

constexpr Wide kShortLoop = 64;

void run_only_if(const Expr& condition, Statement& loop) {
  if (auto* counted = loop.as<For>(); counted == nullptr) {
    loop.as<While>()->condition = make(Op::AndThen, {condition, loop.as<While>()->condition});
  } else if (integer_value(counted->start)) {
    counted->stop = make(Op::Select, {condition, counted->stop, counted->start});
  } else {
    counted->step = make(Op::Select, {condition, counted->step, constant(counted->step->type, 0)});
  }
}

/// Rewrites the kernel on the strength of what it knows so far, and learns meanwhile. The round that learns nothing
/// is the one kept.
class Predicator {
 public:
  Predicator(Module& module, Branching branching)
      : kernel_(module.kernel()), branching_(branching), values_(module), reads_(kernel_.variables.size()) {
    for_each_node(kernel_.body, [&](const Expr& node) {
      if (node->op == Op::Variable) ++reads_[node->id];
    });
  }

  bool run() {
    const size_t variables = kernel_.variables.size();
    Block body;
    do {
      kernel_.variables.resize(variables);
      has_learnt_ = has_ended_ = is_needed_ = false;
      active_ = kernel_.add_variable({.name = "active", .type = Scalar::Bool, .is_predicate = true});
      ahead_ = 0;
      for_each_statement(kernel_.body, [&](const Statement& statement) { ahead_ += is_collective(statement) ? 1 : 0; });
      span_ = {};
      body = {set(active_, boolean(true))};
      append(body, rewrite(kernel_.body, true));
    } while (has_learnt_);
    kernel_.body = std::move(body);
    return is_needed_;
  }

 private:
  /// A place where threads that have parted meet again: the end of a branch, loop, iteration or scope.
  struct Meeting {
    enum class Kind : uint8_t { Branch, Loop, Iteration, Scope } kind;
    bool is_joint;
    bool is_awaited = false;                 ///< Some threads may be there while others are on their way.
    std::optional<VariableId> waiting = {};  ///< Set in the threads that have jumped there by becoming inactive.
  };
  using Kind = Meeting::Kind;

  struct Loop {
    Presence at_latch = Presence::All;
    bool loses_threads = false;
  };

  static constexpr int kNowhere = std::numeric_limits<int>::max(), kKernel = -1;

  VariableId flag(const char* name) { return kernel_.add_variable({name, Scalar::Bool}); }
  Expr get(VariableId id) const { return kernel_.read(id); }
  Statement at(auto node) const { return {std::move(node), span_}; }
  Statement set(VariableId id, Expr value) const { return at(Assign{id, std::move(value)}); }
  Statement when(Expr condition, Block body) const { return at(If{std::move(condition), std::move(body), {}}); }
  Expr is_inactive() const { return make(Op::Not, {get(active_)}); }
  Expr if_active(Expr condition) const { return make(Op::AndThen, {get(active_), std::move(condition)}); }
  Statement wake(VariableId waiting) const { return set(active_, make(Op::OrElse, {get(active_), get(waiting)})); }

  bool is_for_pocl() const { return branching_ != Branching::Uniform; }

  Presence presence() const {
    if (std::any_of(open_.begin(), open_.end(), [](const Meeting& meeting) { return meeting.is_awaited; })) {
      return Presence::Some;
    }
    return has_ended_ ? Presence::Survivors : Presence::All;
  }
  bool is_uniform(const Expr& value) const { return values_.is_uniform(value, presence()); }

  /// Only active threads enter a block that is not joint.
  Block rewrite(const Block& block, bool in_joint) {
    Block out;
    Block guarded;
    const auto flush = [&] {
      if (guarded.empty()) return;
      const Span span = guarded.front().span;
      out.push_back({If{get(active_), std::exchange(guarded, {}), {}}, span});
    };
    bool has_left = false;
    for (size_t index = 0; index < block.size(); ++index) {
      const Statement& statement = block[index];
      span_ = statement.span;
      const bool may_be_inactive = in_joint ? presence() != Presence::All : has_left;
      const int outer_reach = std::exchange(reach_, kNowhere);
      Block rewritten = rewrite(statement, index + 1 < block.size() ? &block[index + 1] : nullptr);
      const bool leaves = reach_ < static_cast<int>(open_.size());
      has_left |= leaves;
      reach_ = std::min(reach_, outer_reach);

      const auto* assign = statement.as<Assign>();
      const bool is_for_all = is_joint(statement) || (assign != nullptr && values_.is_uniform(assign->target));
      if (may_be_inactive && !is_for_all) {
        append(guarded, std::move(rewritten));
        if (leaves) flush();
      } else {
        flush();
        append(out, std::move(rewritten));
      }
    }
    flush();
    return out;
  }

  Block rewrite(const Statement& statement, const Statement* next) {
    if (const auto* branch = statement.as<If>()) return rewrite(*branch, is_joint(statement));
    if (is_loop(statement)) return rewrite_loop(statement);
    if (const auto* scope = statement.as<Scope>()) {
      open(Kind::Scope, is_joint(statement));
      return close(rewrite(scope->body, open_.back().is_joint));
    }
    if (is_jump(statement)) return rewrite_jump(statement);
    has_learnt_ |= values_.learn(statement, presence());
    if (!is_collective(statement)) return {statement};
    --ahead_;
    return presence() == Presence::All ? Block{statement} : rewrite_collective(*statement.as<Perform>(), next);
  }

  void open(Kind kind, bool is_joint) { open_.push_back({kind, is_joint, !is_joint && presence() != Presence::All}); }

  /// Wakes the threads that wait at the innermost meeting, which ends `body`.
  Block close(Block body) {
    const std::optional<VariableId> waiting = open_.back().waiting;
    open_.pop_back();
    if (!waiting) return body;
    body.insert(body.begin(), set(*waiting, boolean(false)));
    body.push_back(wake(*waiting));
    return body;
  }

  Block rewrite(const If& branch, bool is_joint) {
    const Span span = span_;
    const bool parts = !is_uniform(branch.condition) || (is_joint && branching_ == Branching::None);
    is_needed_ |= is_joint && is_for_pocl();
    open(Kind::Branch, is_joint);
    open_.back().is_awaited |= parts;
    If result = {branch.condition, rewrite(branch.then_body, is_joint), rewrite(branch.else_body, is_joint)};
    open_.pop_back();
    span_ = span;
    if (!is_joint || !parts) return {at(std::move(result))};

    const VariableId skips = flag("skips");
    Block out = {set(skips, if_active(make(Op::Not, {branch.condition}))),
                 set(active_, if_active(make(Op::Not, {get(skips)})))};
    append(out, std::move(result.then_body));
    VariableId waiting = skips;
    if (!result.else_body.empty()) {
      waiting = flag("done");
      append(out, {set(waiting, get(active_)), set(active_, get(skips))});
      append(out, std::move(result.else_body));
    }
    out.push_back(wake(waiting));
    return out;
  }

  int target_of(const Statement& jump) const {
    const auto* exit = jump.as<Return>();
    if (jump.as<Perform>()) return kKernel;
    const Kind wanted = exit != nullptr ? Kind::Scope : jump.as<Break>() ? Kind::Loop : Kind::Iteration;
    uint32_t skipped = exit != nullptr ? exit->outward : 0;
    for (int index = static_cast<int>(open_.size()) - 1; index >= 0; --index) {
      if (open_[index].kind == wanted && skipped-- == 0) return index;
    }
    return kKernel;
  }

  bool allows_jump_past_barriers() const {
    if (branching_ != Branching::Isolated) return branching_ == Branching::Uniform;
    // A loop that has no barriers would get some in each round.
    return std::ranges::none_of(open_,
                                [](const Meeting& meeting) { return meeting.kind == Kind::Loop && !meeting.is_joint; });
  }

  Block rewrite_jump(const Statement& jump) {
    const int target = target_of(jump);
    const bool is_unanimous = presence() == Presence::All;
    const bool may_skip_barriers = is_unanimous && allows_jump_past_barriers();
    is_needed_ |= is_for_pocl() && (target == kKernel ? ahead_ > 0 : open_[target].is_joint);
    if (target == kKernel) {
      const bool may_meet_again = std::ranges::any_of(open_, [&](const Meeting& meeting) {
        return meeting.is_joint && (meeting.kind == Kind::Loop || branching_ == Branching::Isolated);
      });
      if (may_skip_barriers || (ahead_ == 0 && !may_meet_again)) return {at(Return{})};
      has_ended_ = true;
    } else if (Meeting& meeting = open_[target];
               meeting.kind != Kind::Scope && (may_skip_barriers || !meeting.is_joint)) {
      meeting.is_awaited |= !is_unanimous;
      return {jump};
    }
    return leave_for(target);
  }

  Block leave_for(int target) {
    reach_ = std::min(reach_, target);
    Block out = {set(active_, boolean(false))};
    if (target == kKernel) return out;
    Meeting& meeting = open_[target];
    meeting.is_awaited = true;
    if (!meeting.waiting) {
      meeting.waiting = flag(meeting.kind == Kind::Scope  ? "returned"
                             : meeting.kind == Kind::Loop ? "left_loop"
                                                          : "continued");
    }
    out.push_back(set(*meeting.waiting, boolean(true)));
    return out;
  }

  /// Appends to `out` a vote of the block on whether any thread is active.
  Expr anyone_active(Block& out) {
    const VariableId anyone = kernel_.add_variable({"anyone", Scalar::Int32});
    out.push_back(at(Perform{Op::BarrierOr, {get(active_)}, anyone}));
    return convert(get(anyone), Scalar::Bool);
  }

  Block rewrite_loop(const Statement& statement) {
    const Span span = span_;
    const bool joint = is_joint(statement);
    const Presence at_entry = presence();
    const int place = static_cast<int>(open_.size());
    const Loop known = loops_[&statement];
    open(Kind::Loop, joint);
    has_ended_ |= known.at_latch == Presence::Survivors;
    open_.back().is_awaited |= joint ? known.at_latch == Presence::Some : known.at_latch != Presence::All;
    bool parts = false;
    for_each_operand(statement, [&](const Expr& operand) { parts |= !is_uniform(operand); });
    open_.back().is_awaited |= parts;
    const auto* counted = statement.as<For>();
    if (counted != nullptr && (joint ? parts : presence() != Presence::All))
      has_learnt_ |= values_.mark_varying(counted->counter);

    open(Kind::Iteration, joint);
    Block body = close(rewrite(counted != nullptr ? counted->body : statement.as<While>()->body, joint));
    span_ = span;
    const Loop found = {std::max(known.at_latch, presence()), known.loses_threads || reach_ <= place};
    has_learnt_ |= found.at_latch != known.at_latch || found.loses_threads != known.loses_threads;
    loops_[&statement] = found;

    const bool ends_in_vote = found.loses_threads && !parts;
    if (joint && is_for_pocl() && !ends_in_vote && branches_after_last_barrier(body)) {
      if (branching_ == Branching::None) body.push_back(at(Perform{Op::Barrier}));
      is_needed_ = true;
    }
    if (joint && parts) return close(loop_while_anyone_does(statement, std::move(body)));
    Block out;
    Statement loop = counted != nullptr ? at(For{counted->counter, counted->start, counted->stop, counted->step, {}})
                                        : at(While{statement.as<While>()->condition, {}});
    if (found.loses_threads) {
      const Expr nobody = joint ? make(Op::Not, {anyone_active(body)}) : is_inactive();
      body.push_back(when(nobody, {at(Break{})}));
    } else if (joint && at_entry != Presence::All && (counted == nullptr || most_iterations(*counted) > kShortLoop)) {
      run_only_if(anyone_active(out), loop);  // With no thread in it, it might never end.
    }
    for_each_block(loop, [&](Block& nested) { nested = std::move(body); });
    out.push_back(std::move(loop));
    return close(std::move(out));
  }

  /// For a joint loop that threads leave one by one.
  Block loop_while_anyone_does(const Statement& statement, Block body) {
    Block out;
    While header;
    if (const auto* counted = statement.as<For>()) {
      Block start = as_while(kernel_, {counted->counter, counted->start, counted->stop, counted->step, {}}, span_);
      header = std::move(*start.back().as<While>());
      start.pop_back();
      out.push_back(when(get(active_), std::move(start)));
    } else {
      header.condition = statement.as<While>()->condition;
    }
    Block round = {when(if_active(make(Op::Not, {header.condition})), leave_for(static_cast<int>(open_.size()) - 1))};
    const Expr anyone = anyone_active(round);
    round.push_back(when(make(Op::Not, {anyone}), {at(Break{})}));
    if (!header.body.empty()) round.push_back(when(get(active_), std::move(header.body)));
    append(round, std::move(body));
    out.push_back(at(While{boolean(true), std::move(round)}));
    return out;
  }

  /// Whether inactive threads may be given a result too, because they cannot be waiting with an older value.
  bool may_overwrite(VariableId result, const Statement* next) const {
    if (values_.is_uniform(result)) return true;
    if (next == nullptr || !next->as<Perform>()) return false;
    int reads = 0;
    for (const Expr& operand : next->as<Perform>()->operands) {
      for_each_node(operand,
                    [&](const Expr& node) { reads += node->op == Op::Variable && node->id == result ? 1 : 0; });
    }
    return reads == reads_[result];
  }

  Block rewrite_collective(Perform operation, const Statement* next) {
    is_needed_ = true;
    Block out;
    const Expr every_lane = constant(Scalar::UInt32, -1);
    for (Expr& operand : operation.operands) {
      const bool is_unsafe = any_node(operand, [](const Expr& node) {
        return node->op == Op::Load || node->op == Op::Quotient || node->op == Op::Remainder;
      });
      if (is_unsafe) operand = make(Op::Select, {get(active_), operand, constant(operand->type, 0)});
    }
    switch (operation.op) {
      case Op::ActiveMask: operation = {Op::Ballot, {every_lane, get(active_)}, operation.result}; break;
      case Op::BarrierCount:
      case Op::BarrierOr:
      case Op::Ballot:
      case Op::VoteAny: operation.operands.back() = if_active(operation.operands.back()); break;
      case Op::BarrierAnd:
      case Op::VoteAll: operation.operands.back() = make(Op::OrElse, {is_inactive(), operation.operands.back()}); break;
      case Op::VoteEqual:
      case Op::MatchAny:
      case Op::MatchAll: {
        const VariableId voters = kernel_.add_variable({"voters", Scalar::UInt32});
        out.push_back(at(Perform{Op::Ballot, {operation.operands[0], get(active_)}, voters}));
        operation.operands[0] = get(voters);
        break;
      }
      default: break;
    }
    const std::optional<VariableId> result = operation.result;
    if (result && !may_overwrite(*result, next))
      operation.result = kernel_.add_variable({"", kernel_.variables[*result].type});
    out.push_back(at(operation));
    if (result != operation.result) out.push_back(when(get(active_), {set(*result, get(*operation.result))}));
    return out;
  }

  Function& kernel_;
  const Branching branching_;
  BlockUniformity values_;
  std::vector<int> reads_;  ///< Of each variable, in the whole kernel.
  std::unordered_map<const Statement*, Loop> loops_;
  bool has_learnt_ = false, is_needed_ = false;

  VariableId active_ = 0;
  Span span_;
  std::vector<Meeting> open_;
  bool has_ended_ = false;  ///< Some thread may have, and comes along.
  int ahead_ = 0;           ///< The barriers and warp operations further down in the source.
  int reach_ = kNowhere;    ///< The outermost meeting for which the current statement has made threads inactive.
};

}  // namespace

bool predicate(Module& module, Branching branching) { return Predicator(module, branching).run(); }

bool is_predicated(const Module& module) {
  return any_statement(module.kernel().body, [&](const Statement& statement) {
    return statement.as<Assign>() && module.kernel().variables[statement.as<Assign>()->target].is_predicate;
  });
}

}  // namespace lanewise::passes
