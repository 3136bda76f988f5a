#include "passes/waiting/make_resumable.h"

#include <map>
#include <utility>

#include "analysis/divergence.h"
#include "analysis/meetings.h"
#include "analysis/usage.h"
#include "ir/blocks.h"
#include "passes/simplify/remove_dead_code.h"
#include "passes/waiting/reentry.h"

namespace lanewise::passes {

using namespace analysis;
using namespace ir;

namespace {

/// A block in which threads keep waiting pauses after this many rounds. All lanes of a warp can have had a lock by
/// then.
constexpr int kRoundsInTurn = 64;

/// The body is about to get one more scope around it, which the kernel's own returns must leave too.
void end_threads_from_scope(Block& block, uint32_t scopes) {
  for (Statement& statement : block) {
    if (auto* exit = statement.as<Return>(); exit && exit->outward >= scopes) ++exit->outward;
    for_each_block(statement,
                   [&](Block& nested) { end_threads_from_scope(nested, scopes + (statement.as<Scope>() ? 1 : 0)); });
  }
}

class RoundBuilder {
 public:
  RoundBuilder(Function& kernel, const Usage& usage, BlockScheduling scheduling)
      : kernel_(kernel),
        usage_(usage),
        pauses_(usage.yields && scheduling == BlockScheduling::ByPausing),
        reentry_(kernel, is_stop, [this](Statement stop, uint32_t scopes) { return expand(std::move(stop), scopes); }) {
  }

  void run() {
    rewrite_statements(kernel_.body, [](Statement statement, Block& out) {
      if (!performs(statement, Op::Regroup)) out.push_back(std::move(statement));
    });
    reentry_.open_loops(kernel_.body, kernel_);
    end_threads_from_scope(kernel_.body, 0);
    Block body = {set(moved_, reentry_.is_running())};
    append(body, reentry_.rewrite(std::move(kernel_.body)));
    span_ = kernel_.span;
    body.push_back(at(Return{{}, 1}));

    Block round = {set(moved_, boolean(false))};
    Expr may_run = make(Op::Not, {get(at_barrier_)});
    if (!meetings_.empty()) may_run = make(Op::And, {may_run, is_asking(0)});
    round.push_back(when(may_run, {at(Scope{kernel_.name, std::move(body)})}));
    append(round, hold_meetings());
    append(round, end_round());
    kernel_.body = {};
    if (!meetings_.empty()) kernel_.body.push_back(at(Perform{Op::ActiveMask, {}, live_lanes_}));
    kernel_.body.push_back(at(While{boolean(true), std::move(round)}));
  }

 private:
  static bool is_stop(const Statement& statement) {
    return is_barrier(statement) || is_meeting(statement) || performs(statement, Op::Yield) ||
           performs(statement, Op::Await);
  }

  static Expr int32(Wide value) { return constant(Scalar::Int32, value); }
  VariableId temporary(Scalar type) const { return kernel_.add_variable({"", type}); }
  Expr get(VariableId id) const { return kernel_.read(id); }
  Statement at(auto node) const { return {std::move(node), span_}; }
  Statement set(VariableId id, Expr value) const { return at(Assign{id, std::move(value)}); }
  Statement when(Expr condition, Block body) const { return at(If{std::move(condition), std::move(body), {}}); }
  Expr is_asking(int meeting) const { return make(Op::Eq, {get(asked_), int32(meeting)}); }

  Block expand(Statement stop, uint32_t scopes) {
    span_ = stop.span;
    Perform& perform = *stop.as<Perform>();
    if (perform.op == Op::Await) return wait_for_host(std::move(perform), scopes);
    if (is_barrier(stop)) return wait_for_block(perform, scopes);
    if (is_meeting(stop)) return wait_for_warp(std::move(perform), scopes);
    Block out = {when(reentry_.is_running(), leave({}, scopes))};
    append(out, come_back());
    // No code generator may keep what the thread has loaded across the turns of others.
    out.push_back(at(Perform{Op::FenceBlock}));
    return out;
  }

  /// Numbers a new place, at which the thread does `before` and stops.
  Block leave(Block before, uint32_t scopes) {
    before.push_back(at(reentry_.go_to(reentry_.add_place())));
    before.push_back(at(Return{{}, scopes}));
    return before;
  }

  Block come_back() const { return {at(reentry_.run_on()), set(moved_, boolean(true))}; }

  Block wait_for_block(const Perform& barrier, uint32_t scopes) {
    const bool counts_failures = barrier.op == Op::BarrierAnd;
    Expr vote = barrier.operands.empty() ? boolean(false) : barrier.operands[0];
    if (counts_failures) vote = make(Op::Not, {vote});
    Block before = {set(at_barrier_, boolean(true)), set(vote_, vote)};
    if (barrier.op == Op::GridBarrier) before.push_back(set(at_grid_, boolean(true)));
    Block out = {when(reentry_.is_running(), leave(std::move(before), scopes))};
    append(out, come_back());
    if (barrier.result) {
      const Expr verdict = make(counts_failures ? Op::Eq : Op::Ne, {get(votes_), int32(0)});
      out.push_back(
          set(*barrier.result, barrier.op == Op::BarrierCount ? get(votes_) : convert(verdict, Scalar::Int32)));
    }
    return out;
  }

  /// Whether a live lane that `mask` names is not active, or has another mask.
  Expr misses_partners(const Expr& mask, bool masks_agree, Block& out) const {
    const VariableId present = temporary(Scalar::UInt32);
    out.push_back(masks_agree ? at(Perform{Op::ActiveMask, {}, present})
                              : at(Perform{Op::MatchAny, {constant(Scalar::UInt32, -1), mask}, present}));
    const Expr expected = make(Op::And, {mask, get(live_lanes_)});
    return convert(make(Op::And, {expected, make(Op::Not, {get(present)})}), Scalar::Bool);
  }

  /// Lanes that come together perform the operation where it stands. Others leave their operands for `hold_meetings`.
  Block wait_for_warp(Perform operation, uint32_t scopes) {
    Block arrive;
    for (Expr& operand : operation.operands) {
      if (operand->op == Op::Constant) continue;
      const VariableId held = temporary(operand->type);
      arrive.push_back(set(held, std::exchange(operand, get(held))));
    }
    const int number = meetings_.try_emplace(operation.op, std::ssize(meetings_) + 1).first->second;
    Block ask = {set(asked_, int32(number)), set(mask_, operation.operands[0])};
    if (operation.operands.size() > 1) ask.push_back(set(word_, to_word(operation.operands[1])));
    if (operation.operands.size() > 2) ask.push_back(set(selector_, operation.operands[2]));
    // A host that threads wait for lets a lane come only with the lanes that have its mask.
    const Expr& mask = operation.operands[0];
    const Expr must_wait = misses_partners(mask, mask->op == Op::Constant || usage_.awaits, arrive);
    arrive.push_back(when(must_wait, leave(std::move(ask), scopes)));
    Block resume = come_back();
    if (operation.result) resume.push_back(set(*operation.result, from_word(get(word_), get(*operation.result)->type)));
    arrive.push_back(at(std::move(operation)));
    return {at(If{reentry_.is_running(), std::move(arrive), std::move(resume)})};
  }

  Block wait_for_host(Perform await, uint32_t scopes) {
    const VariableId answer = temporary(Scalar::Int64);
    const std::optional<VariableId> result = std::exchange(await.result, answer);
    Block out = {at(std::move(await)), when(make(Op::Lt, {get(answer), int64(0)}), leave({}, scopes))};
    append(out, come_back());
    if (result) out.push_back(set(*result, get(answer)));
    return out;
  }

  /// Performs one operation of each kind for the lanes that wait at any of that kind, and whose partners all do.
  Block hold_meetings() {
    Block out;
    if (!meetings_.empty()) out.push_back(at(Perform{Op::ActiveMask, {}, live_lanes_}));
    for (const auto& [op, number] : meetings_) {
      Block meet = {set(asked_, int32(0)), set(moved_, boolean(true))};
      if (op != Op::WarpBarrier) {
        const bool votes = has(op, Trait::Votes);
        const Scalar type = is_shuffle(op) ? Scalar::UInt64 : votes && op != Op::Ballot ? Scalar::Bool : Scalar::UInt32;
        Perform operation = {
            op, {get(mask_), votes ? from_word(get(word_), Scalar::Bool) : get(word_)}, temporary(type)};
        if (is_shuffle(op)) operation.operands.push_back(get(selector_));
        const Expr answer = to_word(get(*operation.result));
        append(meet, {at(std::move(operation)), set(word_, answer)});
      }
      Block gather;
      const Expr is_complete = make(Op::Not, {misses_partners(get(mask_), false, gather)});
      gather.push_back(when(make(Op::Or, {is_complete, get(stalled_)}), std::move(meet)));
      out.push_back(when(is_asking(number), std::move(gather)));
    }
    return out;
  }

  /// Lets the threads that wait at barriers go on, once no other is left.
  Block end_round() {
    Block out;
    const auto any = [&](Block& into, Expr condition) {
      const VariableId result = temporary(Scalar::Int32);
      into.push_back(at(Perform{Op::BarrierOr, {std::move(condition)}, result}));
      return convert(get(result), Scalar::Bool);
    };
    Block release = {at(Perform{Op::BarrierCount, {get(vote_)}, votes_})};
    if (usage_.grid_barrier) {
      const Expr at_grid = any(release, get(at_grid_));
      release.push_back(when(at_grid, {at(Perform{Op::GridBarrier}), set(at_grid_, boolean(false))}));
    }
    release.push_back(set(at_barrier_, boolean(false)));
    if (usage_.awaits || !meetings_.empty()) {
      // A thread that has ended has moved too, but casts no vote.
      const VariableId live = temporary(Scalar::Int32), live_before = temporary(Scalar::Int32);
      // A tool says itself which lanes meet, and they may come a round apart once it lets the block go on.
      Block stall = {usage_.awaits ? at(Perform{Op::GridBarrier}) : set(stalled_, boolean(true))};
      Block if_still = {at(Perform{Op::BarrierCount, {boolean(true)}, live}),
                        when(make(Op::Eq, {get(live), get(live_before)}), std::move(stall)),
                        set(live_before, get(live))};
      out.push_back(set(stalled_, boolean(false)));
      const Expr has_moved = any(out, get(moved_));
      out.push_back(when(make(Op::Not, {has_moved}), std::move(if_still)));
    }
    Block go_round;
    if (pauses_) {
      const VariableId rounds = temporary(Scalar::Int32);
      go_round = {
          set(rounds, make(Op::Add, {get(rounds), int32(1)})),
          when(make(Op::Eq, {get(rounds), int32(kRoundsInTurn)}), {set(rounds, int32(0)), at(Perform{Op::Pause})})};
    }
    const Expr is_busy = any(out, make(Op::Not, {get(at_barrier_)}));
    out.push_back(at(If{make(Op::Not, {is_busy}), std::move(release), std::move(go_round)}));
    return out;
  }

  Function& kernel_;
  const Usage& usage_;
  bool pauses_;
  Reentry reentry_;
  Span span_ = kernel_.span;
  std::map<Op, int> meetings_;  ///< The kinds of warp operation, numbered from 1.

  VariableId moved_ = temporary(Scalar::Bool);    ///< In this round.
  VariableId stalled_ = temporary(Scalar::Bool);  ///< No thread moved in the last round.

  VariableId at_barrier_ = temporary(Scalar::Bool);
  VariableId at_grid_ = temporary(Scalar::Bool);
  VariableId vote_ = temporary(Scalar::Bool);
  VariableId votes_ = temporary(Scalar::Int32);

  VariableId live_lanes_ = temporary(Scalar::UInt32);
  VariableId asked_ = temporary(Scalar::Int32);  ///< The kind of warp operation that the lane waits at, or 0.
  VariableId mask_ = temporary(Scalar::UInt32);
  VariableId word_ = temporary(Scalar::UInt64);  ///< The lane's value or vote, and after the meeting its result.
  VariableId selector_ = temporary(Scalar::Int32);
};

}  // namespace

bool needs_resuming(const Module& module, const Assumptions& assumptions) {
  const Usage usage = usage_of(module);
  return usage.awaits || usage.yields || has_divergent_barrier(module) ||
         lanes_may_meet_apart(module, assumptions.block);
}

bool has_divergent_barrier(const Module& module) {
  return any_statement(module.kernel().body, is_barrier) &&
         Divergence(module, 0, std::nullopt, std::nullopt).has_divergent_barrier();
}

void make_resumable(Module& module, BlockScheduling scheduling) {
  const Usage usage = usage_of(module);
  RoundBuilder(module.kernel(), usage, scheduling).run();
  remove_dead_code(module);
}

}  // namespace lanewise::passes
