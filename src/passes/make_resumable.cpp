#include "passes/make_resumable.h"

#include "passes/blocks.h"
#include "passes/divergence.h"
#include "passes/lower_loops.h"
#include "passes/remove_dead_code.h"
#include "passes/usage.h"

namespace lanewise::passes {

using namespace ir;

namespace {

/// Whether a loop may be waiting for another thread: it runs until told to stop, and watches an atomic or a fence.
bool polls(const Statement& statement) {
  const auto* loop = statement.as<While>();
  return loop != nullptr && any_statement(loop->body, [](const Statement& nested) {
           return performs(nested, Effect::Fence) || (performs(nested, Effect::Atomic) && nested.as<Perform>()->result);
         });
}

/// Whether lanes of one warp may shuffle or synchronise with each other from the two arms of a branch.
bool meet_across_arms(const Module& module, const Divergence& in_block) {
  const auto meets = [](const Statement& statement) {
    const auto* perform = statement.as<Perform>();
    return perform != nullptr && (perform->op == Op::WarpBarrier || is_shuffle(perform->op));
  };
  return any_statement(module.kernel().body, [&](const Statement& statement) {
    const auto* branch = statement.as<If>();
    return branch != nullptr && in_block.paths(statement).parts && any_statement(branch->then_body, meets) &&
           any_statement(branch->else_body, meets);
  });
}

/// The places where a thread can stop are numbered from 1, in the order of the source. A thread that stops keeps that
/// number in `resume_`, and the next round takes it back there: it skips other statements and enters the branches and
/// loops around its place without testing their conditions. A running thread has 0.
class Rewriter {
 public:
  Rewriter(Function& kernel, const Usage& usage) : kernel_(kernel), usage_(usage) {}

  void run() {
    rewrite_statements(kernel_.body, [&](Statement statement, Block& out) {
      if (auto* loop = statement.as<For>(); loop && can_stop(statement)) {
        append(out, as_while(kernel_, std::move(*loop), statement.span));
      } else {
        out.push_back(std::move(statement));
      }
    });
    end_threads_from_scope(kernel_.body, 0);
    Block body = {set(moved_, make(Op::OrElse, {get(moved_), is_running()}))};
    append(body, rewrite(std::move(kernel_.body), 0));
    body.push_back(at(Return{{}, 1}));

    Block round = {set(moved_, boolean(false))};
    if (usage_.warp) append(round, {at(Perform{Op::ActiveMask, {}, live_lanes_}), set(published_, get(offered_))});
    round.push_back(when(make(Op::Not, {get(waiting_)}), {at(Scope{kernel_.name, std::move(body)})}));
    append(round, end_of_round());
    kernel_.body = {};
    kernel_.body.push_back(at(While{boolean(true), std::move(round)}));
  }

 private:
  static Expr int32(Wide value) { return constant(Scalar::Int32, value); }
  Expr get(VariableId id) const { return kernel_.read(id); }
  Statement at(auto node) const { return {std::move(node), span_}; }
  Statement set(VariableId id, Expr value) const { return at(Assign{id, std::move(value)}); }
  Statement when(Expr condition, Block body) const { return at(If{std::move(condition), std::move(body), {}}); }
  Expr is_running() const { return make(Op::Eq, {get(resume_), int32(0)}); }

  /// Whether the thread is on its way to a place after `before` and up to the last one numbered.
  Expr resumes_after(int before) const {
    return make(Op::And, {make(Op::Gt, {get(resume_), int32(before)}), make(Op::Le, {get(resume_), int32(places_)})});
  }

  bool is_stop(const Statement& statement) const {
    const auto* perform = statement.as<Perform>();
    if (perform == nullptr) return false;
    const bool gathers_lanes = effect_of(perform->op) == Effect::Warp && perform->op != Op::ActiveMask;
    return is_barrier(statement) || (usage_.awaits ? perform->op == Op::Await : gathers_lanes);
  }

  bool can_stop(const Statement& statement) const {
    const auto stops = [this](const Statement& nested) { return is_stop(nested) || polls(nested); };
    bool found = stops(statement);
    for_each_block(statement, [&](const Block& nested) { found = found || any_statement(nested, stops); });
    return found;
  }

  /// The body is about to get one more scope around it, which the kernel's own returns must leave too.
  static void end_threads_from_scope(Block& block, uint32_t scopes) {
    for (Statement& statement : block) {
      if (auto* exit = statement.as<Return>(); exit && exit->outward >= scopes) ++exit->outward;
      for_each_block(statement,
                     [&](Block& nested) { end_threads_from_scope(nested, scopes + (statement.as<Scope>() ? 1 : 0)); });
    }
  }

  Block rewrite(Block block, uint32_t scopes) {
    Block out;
    Block plain;
    for (Statement& statement : block) {
      if (!can_stop(statement)) {
        plain.push_back(std::move(statement));
        continue;
      }
      span_ = statement.span;
      if (!plain.empty()) out.push_back(when(is_running(), std::exchange(plain, {})));
      const int before = places_;
      Block rewritten = rewrite(std::move(statement), scopes);
      out.push_back(when(make(Op::Or, {is_running(), resumes_after(before)}), std::move(rewritten)));
    }
    // Past the block's last place, every thread in it is running.
    append(out, std::move(plain));
    return out;
  }

  Block rewrite(Statement statement, uint32_t scopes) {
    if (auto* branch = statement.as<If>()) {
      const int before = places_;
      branch->then_body = rewrite(std::move(branch->then_body), scopes);
      branch->condition = make(Op::Select, {is_running(), branch->condition, resumes_after(before)});
      branch->else_body = rewrite(std::move(branch->else_body), scopes);
    } else if (auto* loop = statement.as<While>()) {
      Block body;
      if (polls(statement)) {
        Block pause = stop({}, scopes);
        body.push_back(when(make(Op::Le, {get(resume_), int32(places_)}), std::move(pause)));
      }
      append(body, rewrite(std::move(loop->body), scopes));
      loop->body = std::move(body);
      loop->condition = make(Op::OrElse, {make(Op::Not, {is_running()}), loop->condition});
    } else if (auto* scope = statement.as<Scope>()) {
      scope->body = rewrite(std::move(scope->body), scopes + 1);
    } else if (statement.as<Perform>()->op == Op::Await) {
      return wait_for_host(*statement.as<Perform>(), scopes);
    } else {
      return is_barrier(statement) ? wait_for_block(*statement.as<Perform>(), scopes)
                                   : wait_for_warp(std::move(statement), scopes);
    }
    Block result;
    result.push_back(std::move(statement));
    return result;
  }

  /// Numbers a new place. A running thread does `before` and stops there; one that comes back runs on.
  Block stop(Block before, uint32_t scopes) {
    before.push_back(set(resume_, int32(++places_)));
    before.push_back(at(Return{{}, scopes}));
    return {when(is_running(), std::move(before)), set(resume_, int32(0)), set(moved_, boolean(true))};
  }

  Block wait_for_block(const Perform& barrier, uint32_t scopes) {
    const bool counts_failures = barrier.op == Op::BarrierAnd;
    Expr vote = barrier.operands.empty() ? boolean(false) : barrier.operands[0];
    if (counts_failures) vote = make(Op::Not, {vote});
    Block before = {set(waiting_, boolean(true)), set(vote_, vote)};
    if (barrier.op == Op::GridBarrier) before.push_back(set(at_grid_, boolean(true)));
    Block result = stop(std::move(before), scopes);
    if (barrier.result) {
      const Expr verdict = make(counts_failures ? Op::Eq : Op::Ne, {get(votes_), int32(0)});
      result.push_back(
          set(*barrier.result, barrier.op == Op::BarrierCount ? get(votes_) : convert(verdict, Scalar::Int32)));
    }
    return result;
  }

  /// Waits for the lanes in the operation's mask, unless no thread of the block can move: then they will never come,
  /// or wait at another place, and a shuffle takes what they offered there.
  Block wait_for_warp(Statement operation, uint32_t scopes) {
    const VariableId here = kernel_.add_variable({"", Scalar::UInt32});
    const Expr expected = make(Op::And, {operation.as<Perform>()->operands[0], get(live_lanes_)});
    const Expr missing = convert(make(Op::And, {expected, make(Op::Not, {get(here)})}), Scalar::Bool);
    const VariableId is_late = kernel_.add_variable({"", Scalar::Bool});
    Statement offer = set(offered_, constant(Scalar::UInt64, 0));
    if (Perform& perform = *operation.as<Perform>(); is_shuffle(perform.op)) {
      Expr& value = perform.operands[1];
      const Scalar bits = size_of(value->type) == 8 ? Scalar::UInt64 : Scalar::UInt32;
      offer = set(offered_, convert(bitcast(value, bits), Scalar::UInt64));
      value = bitcast(convert(make(Op::Select, {get(is_late), get(published_), get(offered_)}), bits), value->type);
    }
    return {std::move(offer),
            at(Perform{Op::ActiveMask, {}, here}),
            when(make(Op::And, {missing, make(Op::Or, {get(moved_), make(Op::Not, {get(stalled_)})})}),
                 {set(resume_, int32(++places_)), at(Return{{}, scopes})}),
            set(resume_, int32(0)),
            set(moved_, boolean(true)),
            at(Perform{Op::VoteAny, {constant(Scalar::UInt32, -1), missing}, is_late}),
            std::move(operation)};
  }

  Block wait_for_host(Perform await, uint32_t scopes) {
    const VariableId answer = kernel_.add_variable({"", Scalar::Int64});
    const std::optional<VariableId> result = std::exchange(await.result, answer);
    Block out = {at(std::move(await)),
                 when(make(Op::Lt, {get(answer), int64(0)}), {set(resume_, int32(++places_)), at(Return{{}, scopes})}),
                 set(resume_, int32(0)), set(moved_, boolean(true))};
    if (result) out.push_back(set(*result, get(answer)));
    return out;
  }

  /// Lets the threads that wait at barriers go on, once no other is left.
  Block end_of_round() {
    span_ = kernel_.span;
    Block out;
    const auto any = [&](Block& into, Expr condition) {
      const VariableId result = kernel_.add_variable({"", Scalar::Int32});
      into.push_back(at(Perform{Op::BarrierOr, {std::move(condition)}, result}));
      return convert(get(result), Scalar::Bool);
    };
    Block release = {at(Perform{Op::BarrierCount, {get(vote_)}, votes_})};
    if (usage_.grid_barrier) {
      const Expr at_grid = any(release, get(at_grid_));
      release.push_back(when(at_grid, {at(Perform{Op::GridBarrier}), set(at_grid_, boolean(false))}));
    }
    release.push_back(set(waiting_, boolean(false)));
    release.push_back(set(stalled_, boolean(false)));
    if (usage_.awaits) {
      const Expr moved = any(out, get(moved_));
      out.push_back(when(make(Op::Not, {moved}), {at(Perform{Op::GridBarrier})}));
    } else if (usage_.warp) {
      const Expr moved = any(out, get(moved_));
      out.push_back(set(stalled_, make(Op::Not, {moved})));
    }
    const Expr busy = any(out, make(Op::Not, {get(waiting_)}));
    out.push_back(when(make(Op::Not, {busy}), std::move(release)));
    return out;
  }

  Function& kernel_;
  const Usage& usage_;
  Span span_ = kernel_.span;
  int places_ = 0;
  VariableId resume_ = kernel_.add_variable({"", Scalar::Int32});
  VariableId waiting_ = kernel_.add_variable({"", Scalar::Bool});  ///< At a barrier.
  VariableId at_grid_ = kernel_.add_variable({"", Scalar::Bool});
  VariableId vote_ = kernel_.add_variable({"", Scalar::Bool});
  VariableId votes_ = kernel_.add_variable({"", Scalar::Int32});
  VariableId moved_ = kernel_.add_variable({"", Scalar::Bool});        ///< In this round.
  VariableId stalled_ = kernel_.add_variable({"", Scalar::Bool});      ///< No thread moved in the last round.
  VariableId offered_ = kernel_.add_variable({"", Scalar::UInt64});    ///< To a shuffle.
  VariableId published_ = kernel_.add_variable({"", Scalar::UInt64});  ///< The offer as this round began.
  VariableId live_lanes_ = kernel_.add_variable({"", Scalar::UInt32});
};

}  // namespace

bool needs_resuming(const Module& module) {
  const Usage usage = usage_of(module);
  if (usage.awaits || any_statement(module.kernel().body, polls)) return true;
  if (!usage.block_barrier && !usage.grid_barrier && !usage.warp) return false;
  const Divergence in_block(module, 0, std::nullopt, std::nullopt);
  return in_block.has_divergent_barrier() || meet_across_arms(module, in_block);
}

void make_resumable(Module& module) {
  if (!needs_resuming(module)) return;
  const Usage usage = usage_of(module);
  Rewriter(module.kernel(), usage).run();
  remove_dead_code(module);
}

}  // namespace lanewise::passes
