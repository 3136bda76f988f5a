#include "codegen/llvm/statements.h"

#include <llvm/Support/SaveAndRestore.h>

#include <utility>

#include "analysis/interleaving.h"
#include "analysis/speculation.h"
#include "analysis/twin_stores.h"
#include "codegen/llvm/counters.h"
#include "codegen/llvm/expressions.h"
#include "codegen/llvm/gangs.h"
#include "codegen/llvm/loop_guards.h"
#include "codegen/llvm/memory.h"
#include "codegen/llvm/refill.h"
#include "codegen/llvm/transposed.h"
#include "codegen/llvm/warp.h"
#include "ir/blocks.h"
#include "ir/jumps.h"

namespace lanewise::cpu {

using analysis::Shape;
using ir::Expr;
using ir::Op;
using ir::Statement;

namespace {

constexpr int kLeastGuardsForFullMask = 2;

/// Under a mask, a vector access needs a guard even if its active lanes are known to be inside their array.
bool profits_from_full_mask(const Context& context, std::span<const Statement> statements) {
  // The parts of a gang get versions of their own.
  if (ir::any_statement(statements, ir::runs_parts_of_gang)) return false;
  int guards = 0;
  for_each_statement(statements, [&](const Statement& statement) {
    for_each_access(statement, [&](const ir::Access& access) {
      const Shape shape = context.divergence.shape(access.offset);
      const bool is_global = context.plan.module.buffers[access.buffer_id()].space == Space::Global;
      const bool is_linear = access.kind != ir::Access::Kind::Atomic && !shape.is_uniform() && !shape.is_varying();
      if (is_global && is_linear && context.plan.bounds.contain(access)) ++guards;
    });
  });
  return guards >= kLeastGuardsForFullMask;
}

}  // namespace

Value* count_votes(Context& context, const ir::Perform& barrier, const Mask& active) {
  Builder& b = context.builder;
  const Mask ayes = test(context, barrier.operands[0], active);
  Value* counted = b.bits(b.both(active, barrier.op == Op::BarrierAnd ? b.opposite(ayes) : ayes));
  return b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, counted);
}

Value* barrier_result(Builder& b, const ir::Perform& barrier, Value* votes) {
  if (barrier.op == Op::BarrierCount) return votes;
  return b.CreateZExt(barrier.op == Op::BarrierAnd ? b.CreateIsNull(votes) : b.CreateIsNotNull(votes), b.getInt32Ty());
}

StatementEmitter::StatementEmitter(Context& context, Mask active, BasicBlock* finished,
                                   std::function<void(const ir::Return&, const Mask&)> on_return)
    : context_(context),
      b_(context.builder),
      active_(std::move(active)),
      finished_(finished),
      on_return_(std::move(on_return)) {}

void StatementEmitter::emit(std::span<const Statement> statements) {
  bool has_asked = false;
  while (!statements.empty() && b_.is_reachable()) {
    if (active_.is_lazy() && !is_rare_ && !std::exchange(has_asked, true) &&
        profits_from_full_mask(context_, statements) && context_.may_duplicate(statements)) {
      const auto emit_full = [&] {
        active_ = b_.full_mask();
        emit(statements);
      };
      const auto emit_partial = [&] {
        active_.all = b_.getFalse();
        emit(statements);
      };
      return emit_versions(active_.all, true, emit_full, emit_partial);
    }
    const size_t together = context_.hooks ? 0 : emit_neighbours(statements);
    if (together == 0) emit(statements.front());
    statements = statements.subspan(std::max<size_t>(together, 1));
  }
}

size_t StatementEmitter::emit_neighbours(std::span<const Statement> statements) {
  if (const auto sure = b_.width() == 1
                            ? analysis::as_sure_store(statements, context_.plan.module, context_.plan.bounds)
                            : std::nullopt) {
    emit(statements.front());
    store(context_, *sure, active_);
    return 2;
  }
  if (const size_t stores = analysis::interleaved_stores(statements, context_.divergence)) {
    store_interleaved(context_, statements.first(stores), active_);
    return stores;
  }
  const analysis::Pieces pieces = leading_pieces(statements, context_.plan.module, context_.divergence);
  if (pieces.places.empty()) return 0;
  std::vector<const Statement*> members;
  for (const Statement& statement : statements.first(pieces.places.size())) members.push_back(replaced(&statement));
  if (statements.front().as<ir::Perform>()) {
    store_pieces(context_, members, pieces, active_);
    return members.size();
  }
  const std::vector<Value*> values = load_pieces(context_, members, pieces, active_);
  for (size_t k = 0; k < values.size(); ++k)
    context_.assign(statements[k], statements[k].as<ir::Assign>()->target, {values[k]}, active_);
  return members.size();
}

void StatementEmitter::emit_versions(Value* condition, bool may_lose_lanes, llvm::function_ref<void()> usual,
                                     llvm::function_ref<void()> rare) {
  const Mask entered = active_;
  llvm::AllocaInst* lanes = b_.slot(b_.vector_type(Scalar::Bool));
  llvm::AllocaInst* all = b_.slot(b_.getInt1Ty());
  BasicBlock* otherwise = b_.block("rare");
  BasicBlock* joined = b_.block("versions.joined");
  const auto join = [&] {
    if (may_lose_lanes && b_.is_reachable()) {
      b_.CreateStore(active_.lanes(), lanes);
      b_.CreateStore(active_.all, all);
    }
    b_.jump(joined);
    active_ = entered;
  };
  b_.require(condition, otherwise, Odds::Likely);
  usual();
  join();
  b_.resume(otherwise);
  const bool was_rare = std::exchange(is_rare_, true);
  if (b_.is_reachable()) rare();
  is_rare_ = was_rare;
  join();
  b_.resume(joined);
  if (!may_lose_lanes || !b_.is_reachable()) return;
  active_ = b_.mask_of(b_.load(lanes));
  active_.all = b_.load(all);
}

const Statement* StatementEmitter::replaced(const Statement* statement) const {
  if (hoisted_ == nullptr) return statement;
  const auto found = hoisted_->replacements.find(statement);
  return found != hoisted_->replacements.end() ? &found->second : statement;
}

void StatementEmitter::emit(const Statement& statement) {
  if (context_.hooks && context_.hooks->emit(statement, active_)) return;
  if (hoisted_ != nullptr && hoisted_->extremes.emit(statement, active_)) return;
  const Statement& unguarded = *replaced(&statement);
  if (const auto* assign = unguarded.as<ir::Assign>()) {
    context_.assign(statement, assign->target, evaluate(context_, assign->value, active_), active_);
  } else if (statement.as<ir::Perform>()) {
    emit_perform(unguarded);
  } else if (statement.as<ir::Call>()) {
    emit_call(statement);
  } else if (statement.as<ir::If>()) {
    if (const std::optional<ir::Perform> one = context_.hooks ? std::nullopt : analysis::as_one_store(statement))
      return store(context_, *one, active_, &statement);
    context_.divergence.paths(statement).parts ? emit_divergent_branch(statement) : emit_branch(statement);
  } else if (ir::is_loop(statement)) {
    emit_loop(statement);
  } else if (const auto* scope = statement.as<ir::Scope>()) {
    open(statement);
    emit(scope->body);
    leave(open_.size() - 1);
    close();
  } else if (const std::optional<size_t> target = ir::target_of(statement, open_)) {
    statement.as<ir::Continue>() ? go_to_latch(*target) : leave(*target);
  } else {
    emit_return(*statement.as<ir::Return>());
  }
}

void StatementEmitter::open(const Statement& statement) {
  Construct& construct =
      open_.emplace_back(Construct{&statement, context_.divergence.paths(statement), active_, b_.block("exit")});
  if (construct.paths.parts) construct.when_empty = construct.exit;
  if (!construct.paths.leaks) return;
  construct.survivors = b_.slot(b_.vector_type(Scalar::Bool));
  b_.CreateStore(b_.splat(b_.getFalse()), construct.survivors);
}

void StatementEmitter::close() {
  const Construct construct = std::move(open_.back());
  open_.pop_back();
  b_.resume(construct.exit);
  active_ = construct.entered;
  if (construct.survivors != nullptr && b_.is_reachable()) {
    active_ = b_.enter(b_.mask_of(b_.load(construct.survivors)), next_waiting(0, finished_));
  }
}

void StatementEmitter::gather(llvm::AllocaInst* lanes, const Mask& more) {
  if (lanes != nullptr) b_.CreateStore(b_.either(b_.load(lanes), more.lanes()), lanes);
}

BasicBlock* StatementEmitter::next_waiting(size_t index, BasicBlock* otherwise) const {
  for (size_t inner = open_.size(); inner > index; --inner) {
    if (open_[inner - 1].when_empty != nullptr) return open_[inner - 1].when_empty;
  }
  return otherwise;
}

void StatementEmitter::leave(size_t index) {
  if (!b_.is_reachable()) return;
  gather(open_[index].survivors, active_);
  b_.jump(next_waiting(index, open_[index].exit));
}

void StatementEmitter::go_to_latch(size_t index) {
  if (!b_.is_reachable()) return;
  const Construct& loop = open_[index];
  if (loop.paths.waits_at_latch) {
    gather(loop.next, active_);
  } else if (loop.next != nullptr) {
    b_.CreateStore(active_.lanes(), loop.next);
    b_.CreateStore(active_.all, loop.next_is_full);
  }
  b_.jump(next_waiting(index + 1, loop.latch));
}

void StatementEmitter::emit_return(const ir::Return& exit) {
  if (on_return_) on_return_(exit, active_);
  b_.jump(next_waiting(0, finished_));
}

void StatementEmitter::emit_branch(const Statement& statement) {
  const ir::If& branch = *statement.as<ir::If>();
  open(statement);
  BasicBlock* otherwise = b_.block("else");
  b_.require(evaluate(context_, branch.condition, active_).value, otherwise,
             is_guess(statement) ? Odds::AlmostCertain : Odds::Even);
  emit(branch.then_body);
  leave(open_.size() - 1);
  b_.resume(otherwise);
  active_ = open_.back().entered;
  const bool was_rare = std::exchange(is_rare_, is_rare_ || is_guess(statement));
  emit(branch.else_body);
  is_rare_ = was_rare;
  leave(open_.size() - 1);
  close();
}

void StatementEmitter::emit_divergent_branch(const Statement& statement) {
  const ir::If& branch = *statement.as<ir::If>();
  const Mask condition = test(context_, branch.condition, active_);
  // The blends of a few assignments need not spare the lanes that have no use for their results.
  const bool spares_lanes = context_.hooks || context_.divergence.paths(statement).changes_awaited ||
                            !analysis::is_better_unconditional(branch.then_body) ||
                            !analysis::is_better_unconditional(branch.else_body);
  const Mask entered = spares_lanes ? active_ : b_.full_mask();
  const Mask others = b_.both(entered, b_.opposite(condition));
  const auto emit_arm = [&](const ir::Block& body, const Mask& lanes, BasicBlock* next) {
    open_.back().when_empty = next;
    // Lanes that jump only change masks, so that too is done for none.
    const bool jumps = !context_.hooks && !lanes.is_lazy() && !body.empty() && ir::target_of(body.back(), open_);
    const bool is_small = analysis::is_better_unconditional(std::span(body).first(body.size() - (jumps ? 1 : 0)));
    active_ = is_small ? lanes : b_.enter(lanes, next);
    emit(body);
    const bool falls_through = b_.is_reachable();
    leave(open_.size() - 1);
    return falls_through;
  };
  open(statement);
  BasicBlock* otherwise = b_.block("else");
  const bool falls_through = emit_arm(branch.then_body, b_.both(entered, condition), otherwise);
  b_.resume(otherwise);
  if (falls_through) {
    if (is_guess(statement) && b_.is_reachable()) {
      BasicBlock* rare = b_.block("rare");
      b_.branch(b_.CreateIsNull(b_.bits(others)), open_.back().exit, rare, Odds::AlmostCertain);
      b_.resume(rare);
    }
    const bool was_rare = std::exchange(is_rare_, is_rare_ || is_guess(statement));
    emit_arm(branch.else_body, others, open_.back().exit);
    is_rare_ = was_rare;
    return close();
  }
  // As after `if i >= n: return`: no lane waits at the end, so the rest is straight code under a simpler mask.
  open_.back().exit->eraseFromParent();
  open_.pop_back();
  active_ = b_.enter(others, next_waiting(0, finished_));
  emit(branch.else_body);
}

void StatementEmitter::emit_loop(const Statement& statement) {
  start_counter(context_, statement, active_);
  const auto emit_guarded = [&] { emit_iterations(statement, may_run_long(context_, statement)); };
  std::optional<HoistedGuards> guards =
      is_rare_ || context_.hooks ? std::nullopt : hoist_guards(context_, statement, active_);
  if (!guards || !context_.may_duplicate({&statement, 1})) return emit_guarded();
  const auto emit_unguarded = [&] {
    hoisted_ = &*guards;
    emit_iterations(statement, false);
    hoisted_ = nullptr;
    if (b_.is_reachable()) guards->extremes.finish();
  };
  emit_versions(guards->hold, context_.divergence.paths(statement).leaks, emit_unguarded, emit_guarded);
}

void StatementEmitter::emit_iterations(const Statement& statement, bool checks_cancellation) {
  open(statement);
  const size_t index = open_.size() - 1;
  open_[index].latch = b_.block("latch");
  if (open_[index].paths.waits_at_latch) open_[index].when_empty = open_[index].latch;
  if (open_[index].paths.is_masked() && !has_monotone_test(context_, statement)) {
    b_.CreateStore(active_.lanes(), open_[index].next = b_.slot(b_.vector_type(Scalar::Bool)));
    b_.CreateStore(active_.all, open_[index].next_is_full = b_.slot(b_.getInt1Ty()));
  }
  const Construct loop = open_[index];
  const auto take_next = [&] {
    if (loop.next == nullptr) return loop.entered;
    Mask next = b_.mask_of(b_.load(loop.next));
    next.all = b_.load(loop.next_is_full);
    return next;
  };

  const llvm::SaveAndRestore depth(context_.open_loops, context_.open_loops + (runs_parts_of_gang(statement) ? 0 : 1));
  BasicBlock* head = b_.block("loop");
  b_.resume(head);
  active_ = take_next();
  // LLVM would work out every address ahead of a loop that seldom repeats, and then spill them all.
  const llvm::SaveAndRestore outside(context_.position);
  if (Value*& first = context_.position.first[context_.plan.layout.axis]; runs_parts_of_gang(statement))
    first = b_.opaque(first);
  const Expr condition = loop_condition(statement);
  if (context_.divergence.shape(condition).is_uniform()) {
    BasicBlock* body = b_.block("body");
    BasicBlock* failed = b_.block("failed");
    if (is_constant(condition, 1)) {
      b_.jump(body);
    } else {
      b_.branch(evaluate(context_, condition, active_).value, body, failed);
    }
    b_.resume(failed);
    if (b_.is_reachable()) gather(loop.survivors, active_);
    b_.jump(loop.exit);
    b_.resume(body);
  } else {
    const Mask passed = test(context_, condition, active_);
    if (loop.survivors != nullptr) gather(loop.survivors, b_.both(active_, b_.opposite(passed)));
    active_ = b_.enter(b_.both(active_, passed), loop.exit);
  }
  if (loop.paths.waits_at_latch) b_.CreateStore(b_.splat(b_.getFalse()), loop.next);
  for_each_block(statement, [&](const ir::Block& body) { emit(body); });
  go_to_latch(index);

  b_.resume(loop.latch);
  if (b_.is_reachable()) {
    if (loop.paths.waits_at_latch)
      b_.CreateStore(b_.enter(b_.mask_of(b_.load(loop.next)), loop.exit).all, loop.next_is_full);
    advance_counter(context_, statement, take_next());
    if (checks_cancellation) context_.check_cancelled();
    b_.jump(head);
  }
  close();
}

void StatementEmitter::emit_perform(const Statement& statement) {
  const ir::Perform& perform = *statement.as<ir::Perform>();
  Lanes result;
  switch (effect_of(perform.op)) {
    case ir::Effect::Write: return store(context_, perform, active_);
    case ir::Effect::Atomic: result = update_atomically(context_, perform, active_); break;
    case ir::Effect::Warp: result = perform_in_warp(context_, perform, active_); break;
    case ir::Effect::Fence: {
      const bool reaches_other_workers = perform.op == Op::FenceDevice || perform.op == Op::FenceSystem;
      b_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                     reaches_other_workers ? llvm::SyncScope::System : llvm::SyncScope::SingleThread);
      return;
    }
    default:
      if (perform.op == Op::TakeThread || perform.op == Op::WantsThreads) {
        result = use_thread_queue(context_, perform, active_);
        break;
      }
      if (perform.op == Op::LaneFromFirst || perform.op == Op::LeastInGang) {
        result = ask_gang(context_, perform, active_);
        break;
      }
      if (perform.op == Op::Print) return emit_print(perform);
      if (perform.op == Op::Overflow) return context_.report(FaultKind::StackOverflow, 0, active_);
      if (perform.op == Op::Hook || perform.op == Op::Await) return emit_hook(statement);
      if (perform.op == Op::Tap) return emit_tap(statement);
      context_.report(FaultKind::Raise, perform.site, active_);
      return b_.jump(next_waiting(0, finished_));
  }
  if (perform.result) context_.assign(statement, *perform.result, result, active_);
}

}  // namespace lanewise::cpu
